package store

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// Checksum hashes a file as it is written or read. The zero value is ready for use.
type Checksum struct{ hash xxh3.Hasher }

func (c *Checksum) Write(p []byte) (int, error) { return c.hash.Write(p) }

// String gives the checksum of the bytes so far, under the name of its algorithm.
func (c *Checksum) String() string {
	sum := c.hash.Sum128().Bytes()
	return "xxh3-128:" + hex.EncodeToString(sum[:])
}

// Sum returns the checksum of all that a reader gives.
func Sum(ctx context.Context, r io.Reader) (string, error) { return sumWith(ctx, new(Checksum), r) }

// summer is a Checksum or a BlockSummer.
type summer interface {
	io.Writer
	String() string
}

func sumWith(ctx context.Context, sum summer, r io.Reader) (string, error) {
	buffer := make([]byte, 256<<10)
	for ctx.Err() == nil {
		n, err := r.Read(buffer)
		_, _ = sum.Write(buffer[:n])
		if err == io.EOF {
			return sum.String(), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", context.Cause(ctx)
}

// SumBlock is the block size of a BlockSum. Stored checksums depend on it, so it must never change.
const SumBlock = 16 << 10

// SumBlocksIn returns the number of blocks in a file of that many bytes.
func SumBlocksIn(bytes int64) int64 { return (bytes + SumBlock - 1) / SumBlock }

const blockSumLayout = "xxh3-blocks:%016x%016x"

// BlockSum is the checksum of an input: the sum, modulo 2^128, of the XXH3-128 of each
// block of SumBlock bytes, seeded with the block's number from 0. The last block may be short.
// Since it is a sum, threads and shares can hash their own blocks in any order.
type BlockSum struct{ high, low uint64 }

// AddBlock adds the block of that number.
func (s *BlockSum) AddBlock(number int64, block []byte) {
	hash := xxh3.Hash128Seed(block, uint64(number))
	s.Add(BlockSum{hash.Hi, hash.Lo})
}

// Add adds the sum of other blocks.
func (s *BlockSum) Add(other BlockSum) {
	low, carry := bits.Add64(s.low, other.low, 0)
	s.high, s.low = s.high+other.high+carry, low
}

func (s BlockSum) String() string { return fmt.Sprintf(blockSumLayout, s.high, s.low) }

// ParseBlockSum undoes String.
func ParseBlockSum(text string) (s BlockSum, err error) {
	_, err = fmt.Sscanf(text, blockSumLayout, &s.high, &s.low)
	return s, err
}

// BlockSummer works out the BlockSum of the bytes that are written to it. The zero value is ready for use.
type BlockSummer struct {
	sum    BlockSum
	blocks int64
	// rest is the start of the next block.
	rest []byte
}

func (s *BlockSummer) Write(p []byte) (int, error) {
	written := len(p)
	for len(p) > 0 {
		n := min(len(p), SumBlock-len(s.rest))
		block := p[:n]
		if n < SumBlock {
			s.rest = append(s.rest, block...)
			block = s.rest
		}
		if len(block) == SumBlock {
			s.sum.AddBlock(s.blocks, block)
			s.blocks, s.rest = s.blocks+1, s.rest[:0]
		}
		p = p[n:]
	}
	return written, nil
}

// String gives the checksum of the bytes so far.
func (s *BlockSummer) String() string {
	sum := s.sum
	if len(s.rest) > 0 {
		sum.AddBlock(s.blocks, s.rest)
	}
	return sum.String()
}

// SumBlocks returns the BlockSum of all that a reader gives.
func SumBlocks(ctx context.Context, r io.Reader) (string, error) {
	return sumWith(ctx, new(BlockSummer), r)
}
