// A server on Go's crypto/tls, for the probe's tests. It answers a client's first bytes, and closes.
//
//	probed ADDRESS usual|narrow|mail|old
package main

import (
	"crypto/tls"
	"log"
	"net"
	"os"
)

func answer(connection net.Conn) {
	defer connection.Close()
	if _, err := connection.Read(make([]byte, 1024)); err == nil {
		_, _ = connection.Write([]byte("hello\n"))
	}
}

func main() {
	setups := map[string]*tls.Config{
		"usual":  {},
		"narrow": {CurvePreferences: []tls.CurveID{tls.CurveP384}, SessionTicketsDisabled: true},
		"mail":   {NextProtos: []string{"imap"}},
		"old":    {MaxVersion: tls.VersionTLS12},
	}
	if len(os.Args) != 3 || setups[os.Args[2]] == nil {
		log.Fatal("usage: probed ADDRESS usual|narrow|mail|old")
	}
	identity, err := tls.LoadX509KeyPair("chain.pem", "key.pem")
	if err != nil {
		log.Fatal(err)
	}
	config := setups[os.Args[2]]
	config.Certificates = []tls.Certificate{identity}
	listener, err := tls.Listen("tcp", os.Args[1], config)
	for err == nil {
		var connection net.Conn
		if connection, err = listener.Accept(); err == nil {
			go answer(connection)
		}
	}
	log.Fatal(err)
}
