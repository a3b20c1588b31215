//go:build unix

package testenv

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
)

// RequireTLS restarts a PostgreSQL server so that it takes no plain connection. It returns the path
// of the server's self-signed certificate, which is for 127.0.0.1 and not for "localhost".
func (d *Database) RequireTLS() (certificate string) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	d.must(err)
	keyFile := d.write("data/server.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	d.must(os.Chmod(keyFile, 0o600))
	if d.owner != nil {
		d.must(os.Chown(keyFile, int(d.owner.Uid), int(d.owner.Gid)))
	}
	certificate = d.write("data/server.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	d.write("data/pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n")
	d.Stop()
	d.command = append(d.command, "-c", "ssl=on")
	d.Start()
	return certificate
}
