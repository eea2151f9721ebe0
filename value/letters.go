package value

// ColumnLetters names the nth column, from 1, as a spreadsheet does.
func ColumnLetters(n int) string {
	if n <= 26 {
		return string(rune('A' + max(n, 1) - 1))
	}
	return ColumnLetters((n-1)/26) + ColumnLetters((n-1)%26+1)
}
