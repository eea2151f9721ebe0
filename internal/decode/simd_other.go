//go:build !amd64

package decode

import "github.com/onepass/onepass/internal/vector"

func (k *integer) withVectors(decode stage) stage { return decode }

func allRealDays(*[vector.Size]int64, vector.Rows) bool { return false }
