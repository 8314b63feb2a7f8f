package recording

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/mcap"
	"github.com/golattice/go-lattice/internal/ros"
)

// lookahead is how long after a cloud a transform may be logged, and still count for it.
const lookahead = int64(time.Second)

// tracker keeps a tree of transforms up to date. It has a cursor of its own, which runs ahead of the clouds'.
type tracker struct {
	tree     tree
	messages *mcap.Cursor
	next     *mcap.Message // read, but not yet due
}

func newTracker(ctx context.Context, files []*mcap.File, cloudTopic string) (*tracker, error) {
	t := &tracker{tree: tree{links: map[string]*link{}}}
	wanted := func(c *mcap.Channel) bool { return ros.IsTFMessage(c.Type) && serves(c.Topic, cloudTopic) }
	t.messages = mcap.NewCursor(files, wanted)

	// A static transform holds from the start, however late the recorder heard of it.
	static := mcap.NewCursor(files, func(c *mcap.Channel) bool { return wanted(c) && isStatic(c) })
	for {
		m, err := static.Next(ctx)
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err == nil {
			err = eachTransform(m, t.tree.presume)
		}
		if err != nil {
			return nil, err
		}
	}
}

func isStatic(c *mcap.Channel) bool { return strings.HasSuffix(c.Topic, "_static") }

// serves reports whether a topic is /tf or /tf_static, or one of them in a namespace that the clouds are in too.
func serves(topic, cloudTopic string) bool {
	absolute := func(name string) string { return "/" + strings.TrimPrefix(name, "/") }
	namespace, ok := strings.CutSuffix(strings.TrimSuffix(absolute(topic), "_static"), "/tf")
	return ok && strings.HasPrefix(absolute(cloudTopic), namespace+"/")
}

func eachTransform(m mcap.Message, visit func(ros.Transform)) error {
	if err := ros.DecodeTFMessage(m.Channel.Encoding, m.Data, visit); err != nil {
		return fmt.Errorf("%s: %.200s at log time %d: %w", m.File.Name, m.Channel.Topic, m.LogTime, err)
	}
	return nil
}

// poseOf must be given the frames in order.
func (t *tracker) poseOf(ctx context.Context, h Header) (*cloud.Pose, error) {
	for {
		if t.next == nil {
			m, err := t.messages.Next(ctx)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, err
			}
			t.next = &m
		}
		m := *t.next
		if m.LogTime-h.LogTime > lookahead {
			break
		}
		t.next = nil
		if err := eachTransform(m, func(each ros.Transform) { t.tree.add(each, m.LogTime, isStatic(m.Channel)) }); err != nil {
			return nil, err
		}
	}
	return t.tree.pose(h), nil
}
