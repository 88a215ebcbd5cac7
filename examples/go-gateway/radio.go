package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"log"
	"net"
	"net/netip"
	"os"
	"time"
)

// The layout of a frame is in docs/protocol.md.
const (
	confirmedUplink = 0x11
	listeningUplink = 0x13
	headerBytes     = 16
	emptyFrameBytes = headerBytes + 8 // also the size of an acknowledgement
	maxFrameBytes   = emptyFrameBytes + 1024
)

type frame struct {
	bytes  []byte
	source netip.AddrPort
}

func (f frame) wantsReply() bool {
	return f.bytes[0] == confirmedUplink || f.bytes[0] == listeningUplink
}

// isAnsweredBy reports whether the frame listens, and the downlink repeats its key version, counter
// and device id.
func (f frame) isAnsweredBy(downlink []byte) bool {
	return f.bytes[0] == listeningUplink && len(downlink) >= headerBytes &&
		f.bytes[1] == downlink[1] && bytes.Equal(f.bytes[4:headerBytes], downlink[4:headerBytes])
}

// radio is the devices' side of the gateway. Replace it to serve another kind of link.
type radio struct{ socket *net.UDPConn }

func listen(address netip.AddrPort) (radio, error) {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(address))
	if err != nil {
		return radio{}, err
	}
	return radio{socket}, socket.SetReadBuffer(4 << 20)
}

// receive queues frames until stopReceiving, and then closes the queue.
func (r radio) receive(queue chan<- frame) {
	defer close(queue)
	buffer := make([]byte, 1<<16)
	var warned time.Time
	for {
		size, source, err := r.socket.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		for _, each := range split(buffer[:size]) {
			select {
			case queue <- frame{each, source}:
			default: // Never acknowledged, so a device that cares sends it again.
				if time.Since(warned) > time.Minute {
					warned = time.Now()
					log.Print("the queue is full: dropping frames")
				}
			}
		}
	}
}

// stopReceiving leaves the socket open for the last replies.
func (r radio) stopReceiving() {
	if err := r.socket.SetReadDeadline(time.Now()); err != nil {
		log.Print(err)
	}
}

// send transmits one acknowledgement or downlink, in a datagram of its own.
func (r radio) send(reply []byte, to netip.AddrPort) {
	if _, err := r.socket.WriteToUDPAddrPort(reply, to); err != nil {
		log.Print(err)
	}
}

// split copies out a datagram's whole frames. It drops the rest, which in a bundle would take the
// frames of other devices with it.
func split(datagram []byte) (frames [][]byte) {
	for len(datagram) >= emptyFrameBytes {
		size := headerBytes + int(binary.BigEndian.Uint16(datagram[2:]))
		if size < emptyFrameBytes || size > min(maxFrameBytes, len(datagram)) {
			break
		}
		frames = append(frames, bytes.Clone(datagram[:size]))
		datagram = datagram[size:]
	}
	return frames
}
