module kemlab/quic-go-peer

go 1.26.8

require github.com/quic-go/quic-go v0.67.0

require (
	golang.org/x/crypto v0.60.0 // indirect
	golang.org/x/net v0.64.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)
