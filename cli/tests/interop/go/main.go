// A peer on Go's crypto/tls, for the interoperability tests.
//
//	peer server CHAIN KEY
//	peer client URL ROOT
package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
)

func serve(chain, key string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println("listening on", listener.Addr())
	page := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "Hello from Go.") }
	return http.ServeTLS(listener, http.HandlerFunc(page), chain, key)
}

func fetch(url, root string) error {
	pem, err := os.ReadFile(root)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return errors.New("no certificate in " + root)
	}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}

func main() {
	run := map[string]func(string, string) error{"server": serve, "client": fetch}
	if len(os.Args) != 4 || run[os.Args[1]] == nil {
		log.Fatal("usage: peer server CHAIN KEY | peer client URL ROOT")
	}
	if err := run[os.Args[1]](os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}
