package value

import "testing"

func TestDayOfNumberUndoesDayNumber(t *testing.T) {
	for number := DayNumber(1_01_01); number <= DayNumber(9999_12_31); number++ {
		day := DayOfNumber(number)
		if DayNumber(day) != number || day > LastDay(day/100, Month) || day%100 == 0 || day/100%100 > 12 {
			t.Fatalf("day %d is %d", number, day)
		}
	}
}
