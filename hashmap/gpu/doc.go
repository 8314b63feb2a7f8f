// Package gpu is the hash table of package hashmap on an NVIDIA card.
//
// It uses open addressing with linear probing, and inserts a whole batch at once
// with atomic compare-and-swap. A slot holds a row number rather than a key, so
// no key is reserved, and the table is kept at most half full, so probing ends.
//
// A program uses [Table], whose keys and rows cross to and from the host.
// [CellTable] and [Query] are the same table for data that is on the card already.
// The CUDA back end finds duplicate cells, builds kernel maps and answers
// kmap.Query with them, so a program reaches those through package kmap.
package gpu
