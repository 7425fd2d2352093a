// An echo peer on quic-go, for the interoperability tests. It reads chain.pem, key.pem and root.pem.
//
//	peer server
//	peer client ADDRESS
package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/quic-go/quic-go"
)

var protocols = []string{"echo"}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func echo(ctx context.Context, connection *quic.Conn) {
	for {
		stream, err := connection.AcceptStream(ctx)
		if err != nil {
			return
		}
		must(io.Copy(stream, stream))
		stream.Close()
	}
}

func serve(ctx context.Context) {
	identity := must(tls.LoadX509KeyPair("chain.pem", "key.pem"))
	config := &tls.Config{Certificates: []tls.Certificate{identity}, NextProtos: protocols}
	listener := must(quic.ListenAddr("127.0.0.1:0", config, nil))
	fmt.Println(listener.Addr())
	for {
		go echo(ctx, must(listener.Accept(ctx)))
	}
}

// askTwice makes a full handshake, and then one with its ticket.
func askTwice(ctx context.Context, address string) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile("root.pem")))
	config := &tls.Config{
		RootCAs:            roots,
		ServerName:         "server.test",
		NextProtos:         protocols,
		ClientSessionCache: tls.NewLRUClientSessionCache(1),
	}
	// Long enough for quic-go to update its keys.
	data := bytes.Repeat([]byte("kemlab"), 50_000)
	for range 2 {
		connection := must(quic.DialAddr(ctx, address, config, nil))
		stream := must(connection.OpenStreamSync(ctx))
		must(stream.Write(data))
		stream.Close()
		if !bytes.Equal(must(io.ReadAll(stream)), data) {
			log.Fatal("the echo differs")
		}
		connection.CloseWithError(0, "")
	}
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	switch {
	case len(os.Args) == 2 && os.Args[1] == "server":
		serve(ctx)
	case len(os.Args) == 3 && os.Args[1] == "client":
		askTwice(ctx, os.Args[2])
	default:
		log.Fatal("usage: peer server | peer client ADDRESS")
	}
}
