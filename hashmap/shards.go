package hashmap

import "github.com/dolthub/swiss"

// shards is a Swiss table in parts, each small enough to be filled while it is in cache.
// The first keys decide how many there are. After that each grows by itself.
type shards []*swiss.Map[int64, int32]

const shardKeys, mostShards = 1 << 13, 1 << 10

func (s shards) of(key int64) int { return int(uint64(key) * golden >> 32 * uint64(len(s)) >> 32) }

func (s shards) count() (n int) {
	for _, shard := range s {
		n += shard.Count()
	}
	return n
}

// put gives the keys the rows from first on.
func (s *shards) put(keys []int64, first int) {
	if *s == nil {
		*s = make(shards, min(len(keys)/shardKeys+1, mostShards))
	}
	if len(*s) == 1 || len(keys) < len(*s) {
		s.open(0, len(keys))
		for i, key := range keys {
			(*s)[s.of(key)].Put(key, int32(first+i))
		}
		return
	}
	order, ends := s.deal(keys)
	start := 0
	for i, end := range ends {
		s.open(i, end-start)
		fill((*s)[i], keys, order[start:end], int32(first))
		start = end
	}
}

// open makes a shard if it is new. With room to spare, a search seldom goes past its first group.
func (s shards) open(i, keys int) {
	if s[i] == nil {
		s[i] = swiss.NewMap[int64, int32](uint32(keys) + uint32(keys)/4)
	}
}

// deal lists the places of the keys shard by shard, and says where each shard's end.
// Equal keys stay in order, so that the last one wins.
func (s shards) deal(keys []int64) (order []int32, ends []int) {
	order, ends = make([]int32, len(keys)), make([]int, len(s))
	for _, key := range keys {
		ends[s.of(key)]++
	}
	at := 0
	for i, count := range ends {
		ends[i], at = at, at+count
	}
	for i, key := range keys {
		next := &ends[s.of(key)]
		order[*next] = int32(i)
		*next++
	}
	return order, ends
}

// fill puts the keys at some places. It loads a batch before it puts any, so that their cache misses overlap.
func fill(shard *swiss.Map[int64, int32], keys []int64, places []int32, first int32) {
	var loaded [batch]int64
	for len(places) > 0 {
		some := places[:min(batch, len(places))]
		for i, place := range some {
			loaded[i] = keys[place]
		}
		for i, place := range some {
			shard.Put(loaded[i], first+place)
		}
		places = places[len(some):]
	}
}
