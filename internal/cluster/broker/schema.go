package broker

import (
	"context"
	"fmt"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

// migrate takes one step a transaction, each under a lock, so any number of processes may start at
// once. A current schema is only read, and needs no right to create tables.
func (b *Broker) migrate(ctx context.Context) error {
	version, err := schemaVersion(b.on(ctx, b.db.Reader))
	if err != nil || version == dialect.Version {
		return err
	}
	if b.db.MakePrivate != nil && b.db.MakePrivate() {
		b.say(fmt.Sprintf("other users could read %s, so it has been made private", b.url.Path))
	}
	for version < dialect.Version {
		err = b.transact(ctx, func(s session) (err error) {
			version, err = s.migrateOnce()
			return err
		})
		if err != nil {
			return fmt.Errorf("its tables cannot be made: %w", err)
		}
	}
	return nil
}

// migrateOnce returns the version that it found.
func (s session) migrateOnce() (version int, err error) {
	if _, err := s.exec("{lockSchema}"); err != nil {
		return 0, err
	}
	version, err = schemaVersion(s)
	if err != nil || version == dialect.Version {
		return version, err
	}
	if stepped, err := s.delivery.migrate(s, version); stepped || err != nil {
		return version, err
	}
	for _, statement := range s.db.Migrations[version] {
		if _, err := s.exec(statement); err != nil {
			return version, err
		}
	}
	return version, nil
}

func schemaVersion(s session) (version int, err error) {
	var exists bool
	if err := s.row("{hasSchema}").Scan(&exists); err != nil || !exists {
		return 0, err
	}
	if err := s.row("SELECT coalesce(max(version), 0) FROM hocket_schema").Scan(&version); err != nil {
		return 0, err
	}
	return version, checkVersion(version)
}

// NewerSchema is the error of a broker that a later Hocket has migrated. It holds the version.
type NewerSchema int

func (version NewerSchema) Error() string {
	return fmt.Sprintf("its schema has version %d, and this Hocket knows up to %d; upgrade Hocket", int(version), dialect.Version)
}

func checkVersion(version int) error {
	if version > dialect.Version {
		return NewerSchema(version)
	}
	return nil
}

// CheckSchema is for a process that lives long, and so may see the broker migrated under it.
func (b *Broker) CheckSchema(ctx context.Context) error {
	versions, err := query(ctx, b, itself[int], "SELECT max(version) FROM hocket_schema")
	if err != nil {
		return err
	}
	return checkVersion(versions[0])
}
