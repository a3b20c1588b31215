package httpd

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Proxies lists the peers whose Forwarded and X-Forwarded-* headers are believed. It is also a flag's value.
type Proxies []netip.Prefix

// Set adds addresses and networks, with commas between them.
func (p *Proxies) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return errors.New("name addresses or networks, as in 127.0.0.1,10.0.0.0/8")
		}
		*p = append(*p, network)
	}
	return nil
}

func (p *Proxies) String() string {
	var texts []string
	for _, network := range *p {
		texts = append(texts, network.String())
	}
	return strings.Join(texts, ",")
}

// Type names the value in help.
func (*Proxies) Type() string { return "addresses" }

func (p *Proxies) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(*p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// forwarding is what proxies say of a request, as lists to which each has added its client's entry.
type forwarding struct{ clients, schemes, hosts []string }

// origin is what the outermost trusted proxy saw. A part that it does not tell is zero.
type origin struct {
	client       netip.Addr
	scheme, host string
}

// originOf walks back from the peer, as far as the proxies are trusted. Entries before that are the client's own word.
func (p *Proxies) originOf(f forwarding) (o origin) {
	hops := 0
	for _, entry := range slices.Backward(f.clients) {
		hops++
		address, ok := nodeAddress(entry)
		if ok {
			o.client = address
		}
		if !ok || !p.trusts(address) {
			break
		}
	}
	// A proxy may replace the scheme and the host, and not add to them, so these lists can be shorter.
	at := func(list []string) string {
		if len(list) == 0 {
			return ""
		}
		return list[max(len(list)-max(hops, 1), 0)]
	}
	o.scheme, o.host = at(f.schemes), at(f.hosts)
	return o
}

// nodeAddress reads an address that may have brackets or a port. "unknown" and a made-up name are none.
func nodeAddress(node string) (netip.Addr, bool) {
	if host, _, err := net.SplitHostPort(node); err == nil {
		node = host
	}
	address, err := netip.ParseAddr(strings.Trim(node, "[]"))
	return address.Unmap().WithZone(""), err == nil
}

// addForwarded reads a line of RFC 7239's header. It cuts at every comma, quoted or not: no address,
// scheme or host has one, and so a client's open quote cannot swallow what a proxy has added.
func (f *forwarding) addForwarded(line string) {
	for element := range elements(line) {
		values := map[string]string{}
		for pair := range strings.SplitSeq(element, ";") {
			name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
			values[strings.ToLower(name)] = strings.Trim(value, `"`)
		}
		f.clients, f.schemes, f.hosts = append(f.clients, values["for"]), append(f.schemes, values["proto"]), append(f.hosts, values["host"])
	}
}

// believe takes the client, the scheme and the host of a request from the trusted proxy that sent it.
func (p *Proxies) believe(m *message) *refusal {
	var standard, customary forwarding
	for _, header := range m.headers {
		switch header.name {
		case "Forwarded":
			standard.addForwarded(header.value)
		case "X-Forwarded-For":
			customary.clients = slices.AppendSeq(customary.clients, elements(header.value))
		case "X-Forwarded-Proto":
			customary.schemes = slices.AppendSeq(customary.schemes, elements(header.value))
		case "X-Forwarded-Host":
			customary.hosts = slices.AppendSeq(customary.hosts, elements(header.value))
		}
	}
	o, other := p.originOf(customary), p.originOf(standard)
	// A proxy that writes one of the headers passes the other on as the client wrote it.
	namesClient := slices.ContainsFunc(standard.clients, func(node string) bool { return node != "" })
	if namesClient && customary.clients != nil && o.client != other.client {
		return malformed("Forwarded and X-Forwarded-For name different clients; have the proxy remove the one that it does not write")
	}
	host := cmp.Or(o.host, other.host, m.host)
	if !hostBytes.holds(host) {
		return malformed("the forwarded host is malformed")
	}
	m.host, m.secure = host, isWord(cmp.Or(o.scheme, other.scheme), "https")
	if client := cmp.Or(o.client, other.client); client.IsValid() {
		m.client = netip.AddrPortFrom(client, 0).String()
	}
	return nil
}
