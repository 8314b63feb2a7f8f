package s3kit

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// listing is a page of ListObjectsV2, with "/" for the delimiter.
type listing struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	EncodingType          string
	IsTruncated           bool
	NextContinuationToken string
	Contents              []listedObject
	CommonPrefixes        []listedFolder
}

type listedObject struct {
	Key, ETag string
	Size      int
}

type listedFolder struct{ Prefix string }

func (s *Server) list(w http.ResponseWriter, query url.Values) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traffic.Lists++
	prefix, after := query.Get("prefix"), query.Get("continuation-token")
	var names []string
	for key := range s.objects {
		rest, inside := strings.CutPrefix(key, prefix)
		if folder, _, deeper := strings.Cut(rest, "/"); deeper {
			key = prefix + folder + "/"
		}
		if inside && key > after {
			names = append(names, key)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	size := s.page
	if asked, err := strconv.Atoi(query.Get("max-keys")); err == nil {
		size = min(size, asked)
	}
	page := listing{EncodingType: "url", IsTruncated: len(names) > size}
	if page.IsTruncated {
		names, page.NextContinuationToken = names[:size], names[size-1]
	}
	for _, name := range names {
		if o := s.objects[name]; name == prefix || !strings.HasSuffix(name, "/") {
			page.Contents = append(page.Contents, listedObject{url.QueryEscape(name), o.tag, len(o.data)})
		} else {
			page.CommonPrefixes = append(page.CommonPrefixes, listedFolder{url.QueryEscape(name)})
		}
	}
	_ = xml.NewEncoder(w).Encode(page) // a client that has gone needs no answer
}
