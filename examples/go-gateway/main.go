// Gateway takes devices' frames by UDP, bundles them into Slicegate's IngestStream, and sends each
// acknowledgement or downlink back to where its frame came from. It holds no keys.
package main

import (
	"context"
	"flag"
	"log"
	"net/netip"
	"os"
	"os/signal"
	"syscall"
	"time"

	"slicegate/gateway/api"
)

const (
	maxQueuedFrames = 100_000 // what it holds while the daemon is away
	stopTimeout     = 5 * time.Second
)

func main() {
	address := netip.MustParseAddrPort("127.0.0.1:5780")
	flag.TextVar(&address, "listen", address, "the `IP:PORT` that devices send to")
	flag.Parse()

	daemon, err := connect()
	if err != nil {
		log.Fatal(err)
	}
	radio, err := listen(address)
	if err != nil {
		log.Fatal(err)
	}

	// A signal ends the intake. The forwarder returns once all that was taken in has its verdict.
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(signalled, func() {
		radio.stopReceiving()
		time.Sleep(stopTimeout)
		log.Fatal("stopped with frames that the daemon has not taken")
	})

	log.Print("listening on ", radio.socket.LocalAddr())
	queue := make(chan frame, maxQueuedFrames)
	go radio.receive(queue)
	forwarder := forwarder{daemon: api.NewIngestServiceClient(daemon), radio: radio, queue: queue}
	if err := forwarder.run(); err != nil {
		log.Fatal(err)
	}
}
