package scripted

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"testing"
)

// post gives the status and the body of the answer.
func (s *served) post(path, contentType, body string) (int, string) {
	s.t.Helper()
	response, err := http.Post(s.url+path, contentType, bytes.NewReader([]byte(body)))
	must(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(answer)
}

func everyByte() string {
	data := make([]byte, 256)
	for i := range data {
		data[i] = byte(i)
	}
	return string(data)
}

// uploadForm has the field "name" and the file "file".
func uploadForm(t *testing.T, name, content string) (contentType, body string) {
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	must(t, writer.WriteField("name", name))
	file, err := writer.CreateFormFile("file", "é.bin")
	must(t, err)
	_, err = io.WriteString(file, content)
	must(t, err)
	must(t, writer.Close())
	return writer.FormDataContentType(), form.String()
}

func TestARequestHasItsBytesItsFormAndItsAddress(t *testing.T) {
	s := serve(t, `export function handle(request) {
		if (request.path === "/bytes") return { body: request.bytes };
		if (request.path === "/file") return { body: request.form.file.bytes };
		return JSON.stringify([request.address, request.form], (key, value) => key === "bytes" ? value.length : value);
	}`)
	multi, form := uploadForm(t, "Ann Smith", everyByte())
	for _, c := range []struct{ path, contentType, body, want string }{
		{"/bytes", "image/png", everyByte(), everyByte()},
		{"/bytes", "", "", ""},
		{"/file", multi, form, everyByte()},
		{"/", multi, form, `["127.0.0.1",{"name":"Ann Smith","file":{"name":"é.bin","type":"application/octet-stream","bytes":256}}]`},
		{"/", "Application/X-WWW-Form-Urlencoded; charset=UTF-8", "name=Ann+Smith&a=1&a=%C3%A9%2B&__proto__=x",
			`["127.0.0.1",{"name":"Ann Smith","a":"é+","__proto__":"x"}]`},
		{"/", "application/json", `{"a=b":1}`, `["127.0.0.1",{}]`},
	} {
		if status, got := s.post(c.path, c.contentType, c.body); status != 200 || got != c.want {
			t.Errorf("%s as %s: got %d %q", c.path, c.contentType, status, got)
		}
	}
	for _, cut := range []string{form[:len(form)-10], form[:len(form)/2], ""} {
		if status, got := s.post("/", multi, cut); status != 500 {
			t.Errorf("a form that is cut short gives %d %q", status, got)
		}
	}
}

func TestTimersOfTheTopLevelAndReleasedOnesOutlastARequest(t *testing.T) {
	s := serve(t, `const fired = new Set();
	setInterval(() => fired.add("interval"), 1);
	const chain = () => { fired.add("chain"); setTimeout(chain, 1) };
	setTimeout(chain, 1);
	export async function handle() {
		fired.clear();
		setTimeout(() => fired.add("released"), 1).unref();
		setTimeout(() => console.log([...fired].sort().join()), 50);
		return "set";
	}`)
	s.expect("/set", 200, "set")
	s.hear("chain,interval,released") // with no request under way
}

func TestPasswordsAreHashedForReal(t *testing.T) {
	s := serve(t, `export async function handle() {
		const hash = await hashPassword("é");
		return [hash.slice(0, 10), await verifyPassword("é", hash), await verifyPassword("e", hash)].join();
	}`)
	s.expect("/", 200, "$argon2id$,true,false")
}
