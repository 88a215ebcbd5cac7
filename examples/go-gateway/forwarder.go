package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"slicegate/gateway/api"
)

const (
	bundleFrames   = 1000 // at most 1 MiB, of the 4 that a request may hold
	bundlesAhead   = 16   // unanswered at once, so that they share the daemon's writes to disk
	bundleInterval = 5 * time.Millisecond
	retryDelay     = 250 * time.Millisecond
)

// forwarder keeps each frame until the daemon has given it a final verdict.
type forwarder struct {
	daemon api.IngestServiceClient
	radio  radio
	queue  <-chan frame

	unanswered [][]frame // bundles, oldest first, as their responses will come
	retries    []frame   // sent before the queue, while their counters are still in the window
	drained    bool      // the queue is closed and empty
}

// run opens one stream after another, until the queue is drained or trying again cannot help.
func (f *forwarder) run() error {
	for {
		err := f.stream()
		if err == nil || !isTemporary(err) {
			return err
		}
		// The daemon may have taken some of these. It will call them duplicates.
		f.retries = append(slices.Concat(f.unanswered...), f.retries...)
		f.unanswered = nil
		next := f.nextBundle() // which notices a closed queue, even with no stream
		if f.retries = append(next, f.retries...); f.drained && len(f.retries) == 0 {
			return nil
		}
		log.Printf("will try again, holding %d frames: %v", len(f.retries)+len(f.queue), err)
		time.Sleep(4 * retryDelay)
	}
}

func isTemporary(err error) bool {
	switch status.Code(err) {
	case codes.Unavailable, codes.Canceled, codes.Internal: // the daemon or a proxy went away
		return true
	case codes.ResourceExhausted: // too many streams, since no bundle is too large
		return true
	}
	return err == io.EOF
}

func (f *forwarder) stream() error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stream, err := f.daemon.IngestStream(ctx)
	if err != nil {
		return err
	}
	// With room for every response, reading goes on even while Send is blocked.
	responses := make(chan *api.IngestStreamResponse, bundlesAhead)
	var ended error
	go func() {
		defer close(responses)
		for {
			var response *api.IngestStreamResponse
			if response, ended = stream.Recv(); ended != nil {
				return
			}
			responses <- response
		}
	}()

	due := time.NewTimer(0)
	for !f.drained || len(f.unanswered)+len(f.retries) > 0 {
		select {
		case response, open := <-responses:
			if !open {
				return ended
			}
			held := len(f.retries)
			if err := f.settle(response); err != nil {
				return err
			}
			if len(f.retries) > held {
				due.Reset(retryDelay)
			}
		case <-due.C:
			f.send(stream)
			due.Reset(bundleInterval)
		}
	}
	return nil
}

// send sends what is waiting, as far as there is room ahead.
func (f *forwarder) send(stream api.IngestService_IngestStreamClient) {
	for full := true; full && len(f.unanswered) < bundlesAhead; {
		bundle := f.nextBundle()
		if len(bundle) == 0 {
			return
		}
		f.unanswered = append(f.unanswered, bundle)
		request := api.IngestStreamRequest{WantDownlinks: true}
		for _, each := range bundle {
			request.Frames = append(request.Frames, each.bytes...)
		}
		if stream.Send(&request) != nil {
			return // Recv tells why.
		}
		full = len(bundle) == bundleFrames
	}
}

func (f *forwarder) nextBundle() []frame {
	count := min(len(f.retries), bundleFrames)
	bundle := slices.Clone(f.retries[:count])
	f.retries = f.retries[count:]
	for len(bundle) < bundleFrames && !f.drained {
		select {
		case each, open := <-f.queue:
			if f.drained = !open; open {
				bundle = append(bundle, each)
			}
		default:
			return bundle
		}
	}
	return bundle
}

// settle acts on the verdicts of the oldest bundle. Replies are matched to frames by their order,
// not by device id: a forged frame can claim any id, and must not draw its device's replies.
func (f *forwarder) settle(response *api.IngestStreamResponse) error {
	if len(f.unanswered) == 0 || len(response.Verdicts) != len(f.unanswered[0]) {
		return fmt.Errorf("%d verdicts fit no bundle that was sent", len(response.Verdicts))
	}
	acknowledgements, downlinks := response.Acknowledgements, response.Downlinks
	for i, each := range f.unanswered[0] {
		switch response.Verdicts[i] {
		case api.Verdict_VERDICT_OVERLOADED, api.Verdict_VERDICT_STORAGE_FAILED:
			f.retries = append(f.retries, each)
		case api.Verdict_VERDICT_ACCEPTED, api.Verdict_VERDICT_DUPLICATE:
			// A downlink takes the place of its uplink's acknowledgement.
			if len(downlinks) > 0 && each.isAnsweredBy(downlinks[0]) {
				f.radio.send(downlinks[0], each.source)
				downlinks = downlinks[1:]
			} else if each.wantsReply() && len(acknowledgements) >= emptyFrameBytes {
				f.radio.send(acknowledgements[:emptyFrameBytes], each.source)
				acknowledgements = acknowledgements[emptyFrameBytes:]
			}
		default: // Refused for good. `slicegate refusals` says why.
		}
	}
	f.unanswered = f.unanswered[1:]
	return nil
}
