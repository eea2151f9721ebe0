package reference

import "math"

// axis holds the bounds of the records' dates or ranges as integers, indexed by hit. If there are only upper bounds,
// their order is reversed (mirrored), so that every search is for the greatest start that is at most the point sought.
type axis struct {
	starts []int64
	// ends is nil if a record holds until the next starts.
	ends []int64
	// mirror is XORed with a point: -1 reverses the order.
	mirror int64
}

// newAxis makes an axis of the stored columns from and to, either of which may be -1. point converts a bound to an
// integer.
func (l *load) newAxis(from, to int, point func(*column, int32) int64) axis {
	points := func(index int, mirror, open int64) []int64 {
		c, points := l.columns[index], make([]int64, l.rows+1)
		for hit := int32(1); int(hit) <= l.rows; hit++ {
			points[hit] = open
			if !c.isEmpty(hit) {
				points[hit] = point(c, hit) ^ mirror
			}
		}
		return points
	}
	switch {
	case from < 0:
		return axis{starts: points(to, -1, math.MinInt64), mirror: -1}
	case to < 0:
		return axis{starts: points(from, 0, math.MinInt64)}
	}
	return axis{starts: points(from, 0, math.MinInt64), ends: points(to, 0, math.MaxInt64)}
}

func asStored(c *column, hit int32) int64 { return c.low.at(hit) }

func (a *axis) memory() int64 { return 8 * int64(len(a.starts)+len(a.ends)) }

// ended reports whether a record has ended before a point.
func (a *axis) ended(hit int32, point int64) bool { return a.ends != nil && point > a.ends[hit] }
