package database

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// unsupportedOptions of libpq would change whom a connection trusts or reaches, so they are not ignored.
var unsupportedOptions = []string{"hostaddr", "requirepeer", "requiressl", "sslcrl", "sslcrldir", "replication"}

var tlsVersions = map[string]uint16{
	"": 0, "TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13,
}

// clientOptions are the options that pgx does not know, and would send to the server as settings.
type clientOptions map[string]string

func (o clientOptions) take(name string) string {
	defer delete(o, name)
	return o[name]
}

// PostgresConfig reads the URL of a PostgreSQL server as libpq does. Pass its errors to [URL.Redact].
func (u URL) PostgresConfig() (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(u.WithPassword())
	if err != nil {
		return nil, err
	}
	options := clientOptions(config.RuntimeParams)
	for _, name := range unsupportedOptions {
		if options.take(name) != "" {
			return nil, fmt.Errorf("libpq's option %s is not supported; leave it out", name)
		}
	}
	if options.take("gssencmode") == "require" {
		return nil, errors.New("there is no GSSAPI encryption; use gssencmode=disable and sslmode=require")
	}
	for _, hint := range []string{"gsslib", "gssdelegation", "sslcompression", "tcp_user_timeout"} {
		options.take(hint)
	}
	if name := options.take("fallback_application_name"); name != "" {
		options["application_name"] = cmp.Or(options["application_name"], name)
	}
	if err := options.keepAlive(&config.Config); err != nil {
		return nil, err
	}
	return config, options.arrangeHosts(&config.Config)
}

func (o clientOptions) keepAlive(config *pgconn.Config) error {
	numbers := [...]int{1, 0, 0, 0}
	for i, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if text := o.take(name); text != "" {
			var err error
			numbers[i], err = strconv.Atoi(text)
			if err != nil {
				return fmt.Errorf("the option %s must be a whole number", name)
			}
		}
	}
	dialer := &net.Dialer{Timeout: config.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable: numbers[0] != 0, Count: numbers[3],
		Idle: time.Duration(numbers[1]) * time.Second, Interval: time.Duration(numbers[2]) * time.Second,
	}}
	config.DialFunc = dialer.DialContext
	return nil
}

// arrangeHosts sets the versions of TLS for each way to connect, and the order in which they are tried.
func (o clientOptions) arrangeHosts(config *pgconn.Config) error {
	oldest, knownOldest := tlsVersions[o.take("ssl_min_protocol_version")]
	newest, knownNewest := tlsVersions[o.take("ssl_max_protocol_version")]
	if !knownOldest || !knownNewest {
		return errors.New("a version of TLS is one of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3")
	}
	type server struct {
		host string
		port uint16
	}
	ways := append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
	rank := map[server]int{}
	for _, way := range ways {
		rank[server{way.Host, way.Port}] = rand.Int()
		if way.TLSConfig != nil {
			way.TLSConfig.MinVersion, way.TLSConfig.MaxVersion = oldest, newest
		}
	}
	if o.take("load_balance_hosts") == "random" {
		slices.SortStableFunc(ways, func(a, b *pgconn.FallbackConfig) int {
			return cmp.Compare(rank[server{a.Host, a.Port}], rank[server{b.Host, b.Port}])
		})
	}
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = ways[0].Host, ways[0].Port, ways[0].TLSConfig, ways[1:]
	return nil
}
