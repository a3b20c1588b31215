package database

import (
	"cmp"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers "sqlite"
)

const inMemory = ":memory:"

// open prepares a handle, and does not yet connect.
func (u URL) open() (*sql.DB, error) {
	switch u.Kind {
	case SQLite:
		// With a write-ahead log, readers and the one writer do not hold each other up.
		const options = "?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=foreign_keys(1)"
		return sql.Open("sqlite", "file:"+url.PathEscape(u.Path)+options)
	case PostgreSQL:
		config, err := pgx.ParseConfig(u.WithPassword())
		if err != nil {
			return nil, err
		}
		return stdlib.OpenDB(*config), nil
	}
	return openMySQL(u.server)
}

func openMySQL(server *url.URL) (*sql.DB, error) {
	options := server.Query()
	network, address := "tcp", net.JoinHostPort(cmp.Or(server.Hostname(), "127.0.0.1"), cmp.Or(server.Port(), "3306"))
	if options.Has("socket") {
		network, address = "unix", options.Get("socket")
	}
	password, _ := server.User.Password()
	password = cmp.Or(password, options.Get("password"), os.Getenv("MYSQL_PWD"))
	options.Del("socket")
	options.Del("password")
	config, err := mysql.ParseDSN(fmt.Sprintf("%s(%s)/?%s", network, address, options.Encode()))
	if err != nil {
		return nil, err
	}
	config.User, config.Passwd, config.DBName = server.User.Username(), password, strings.TrimPrefix(server.Path, "/")
	config.InterpolateParams, config.Logger = false, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// postgresToken matches placeholders, and the quotes and comments in which a ? is none.
var postgresToken = regexp.MustCompile(`(?s)\b[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$\w*\$.*?\$\w*\$|\$\d|\?`)

// forPostgres lets a statement use ? as the other databases do, unless it uses $1, which leaves ?
// to the JSON operators. Numbers and booleans go as text, which fits a parameter of any type.
func forPostgres(statement string, args []any) (string, []any) {
	texts := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case int64, bool:
			texts[i] = fmt.Sprint(arg)
		case float64:
			texts[i] = strconv.FormatFloat(arg, 'f', -1, 64)
		default:
			texts[i] = arg
		}
	}
	marks, native := 0, len(args) == 0
	numbered := postgresToken.ReplaceAllStringFunc(statement, func(token string) string {
		native = native || len(token) == 2 && token[0] == '$'
		if token != "?" {
			return token
		}
		marks++
		return "$" + strconv.Itoa(marks)
	})
	if native {
		return statement, texts
	}
	return numbered, texts
}
