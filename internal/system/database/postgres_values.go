package database

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// builtInTypes is only read.
var builtInTypes = pgtype.NewMap()

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// needsType reports whether an argument's spelling depends on the type of its parameter.
func (c *postgresConn) needsType(arg any) bool {
	switch arg := arg.(type) {
	case []any:
		return true
	case time.Time:
		if c.zone == nil {
			return true
		}
		_, offset := arg.In(c.zone).Zone()
		return offset != 0
	}
	return false
}

// argument writes all but bytes as text. oid is the parameter's type, or 0 if that does not matter.
func (c *postgresConn) argument(arg any, oid uint32) (data []byte, format int16, err error) {
	zone := time.UTC
	if oid == pgtype.TimestampOID || oid == pgtype.TimestampArrayOID {
		zone = c.zone // the type drops the offset, and now() fills it with the session's time of day
	}
	switch arg := arg.(type) {
	case nil:
		return nil, pgtype.TextFormatCode, nil
	case []byte:
		return append([]byte{}, arg...), pgtype.BinaryFormatCode, nil // nil would be NULL
	case []any:
		// As JSON or as text, the literal of an array would be stored without complaint.
		if known, ok := builtInTypes.TypeForOID(oid); ok && !strings.HasPrefix(known.Name, "_") {
			return nil, 0, fmt.Errorf("an array is given where PostgreSQL expects %s; "+
				"write `= any(?)` or a cast such as `?::int[]`, or pass JSON.stringify(array)", known.Name)
		}
	}
	if zone == nil {
		return nil, 0, errors.New("the rules of the server's time zone are unknown; name one in the URL, as in ?timezone=Europe/Paris")
	}
	return []byte(postgresText(arg, zone)), pgtype.TextFormatCode, nil
}

func postgresText(value any, zone *time.Location) string {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		return value.In(zone).Format(isoTime)
	case []byte:
		return `\x` + hex.EncodeToString(value)
	case []any:
		elements := make([]string, len(value))
		for i, element := range value {
			switch element.(type) {
			case nil:
				elements[i] = "NULL"
			case []any:
				elements[i] = postgresText(element, zone)
			default:
				elements[i] = `"` + arrayEscapes.Replace(postgresText(element, zone)) + `"`
			}
		}
		return "{" + strings.Join(elements, ",") + "}"
	}
	return fmt.Sprint(value)
}

// zonedTimes are the ways that a timestamptz is written, by how much of its offset there is.
var zonedTimes = []string{time.DateTime + "-07", time.DateTime + "-07:00", time.DateTime + "-07:00:00"}

func (c *postgresConn) value(text string, oid uint32) (any, error) {
	switch oid {
	case pgtype.BoolOID:
		return text == "t", nil
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.XIDOID, pgtype.CIDOID:
		n, err := strconv.ParseInt(text, 10, 64)
		return signed(n), err
	case pgtype.Float4OID, pgtype.Float8OID:
		return strconv.ParseFloat(text, 64)
	case pgtype.ByteaOID:
		if digits, ok := strings.CutPrefix(text, `\x`); ok {
			return hex.DecodeString(digits)
		}
		return nil, errors.New("the server writes bytes in the escape format; set bytea_output to hex")
	case pgtype.TimestampOID:
		if wall, err := time.Parse(time.DateTime, text); err == nil && c.zone != nil {
			// The time of day stays as stored, even one that the clocks skipped, so that it finds its row.
			local, _ := time.ParseInLocation(time.DateTime, text, c.zone)
			return wall.Format("2006-01-02T15:04:05.999999") + local.Format("Z07:00"), nil
		}
	case pgtype.TimestamptzOID:
		for _, layout := range zonedTimes {
			if moment, err := time.Parse(layout, text); err == nil {
				return moment.UTC().Format(time.RFC3339Nano), nil
			}
		}
	}
	return text, nil // also infinity, and times before the year 1
}
