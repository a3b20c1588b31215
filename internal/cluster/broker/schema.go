package broker

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/riverqueue/river/rivermigrate"
)

//go:embed schema1.sql
var schema1 string

//go:embed schema2.sql
var schema2 string

// migrations leads from each version of the schema to the next. One that was released never
// changes. The version also covers River's tables and the JSON in the columns.
var migrations = []string{schema1, schema2, "UPDATE hocket_schema SET version = 3"}

// migrate takes one step a transaction, each under a lock, so any number of processes may start at
// once. A current schema is only read, and needs no right to create tables.
func (b *Broker) migrate(ctx context.Context) error {
	version, err := schemaVersion(b.on(ctx, b.reader))
	for err == nil && version < len(migrations) {
		err = b.transact(ctx, func(s session) (err error) {
			if _, err := s.exec("{lockSchema}"); err != nil {
				return err
			}
			version, err = schemaVersion(s)
			if err != nil || version == len(migrations) {
				return err
			}
			if stepped, err := stepRiver(s); stepped || err != nil {
				return err
			}
			if version == 2 {
				if found, err := s.convertSchema1(); found || err != nil {
					return err
				}
			}
			_, err = s.exec(migrations[version])
			return err
		})
		if err != nil {
			return fmt.Errorf("its tables cannot be made: %w", err)
		}
	}
	return err
}

func schemaVersion(s session) (version int, err error) {
	var exists bool
	if err := s.row("{hasSchema}").Scan(&exists); err != nil || !exists {
		return 0, err
	}
	if err := s.row("SELECT version FROM hocket_schema").Scan(&version); err != nil {
		return 0, err
	}
	return version, checkVersion(version)
}

// NewerSchema is the error of a broker that a later Hocket has migrated. It holds the version.
type NewerSchema int

func (version NewerSchema) Error() string {
	return fmt.Sprintf("its schema has version %d, and this Hocket knows up to %d; upgrade Hocket", int(version), len(migrations))
}

func checkVersion(version int) error {
	if version > len(migrations) {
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

func stepRiver(s session) (stepped bool, err error) {
	migrator, err := rivermigrate.New(s.newDriver(nil), &rivermigrate.Config{Logger: silent})
	if err != nil {
		return false, err
	}
	//nolint:staticcheck // deprecated because some steps cannot share a transaction; each has its own here
	result, err := migrator.MigrateTx(s.ctx, s.tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
	return err == nil && len(result.Versions) > 0, err
}
