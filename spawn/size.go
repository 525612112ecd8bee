package spawn

import (
	"fmt"
	"strconv"
	"strings"
)

// maxSide bounds a terminal's width and height, and so the memory of its screen.
const maxSide = 1000

// A Size is a terminal's width and height in cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// ParseSize reads a size written as COLSxROWS, such as "120x40".
func ParseSize(text string) (Size, error) {
	width, height, _ := strings.Cut(strings.ToLower(text), "x")
	cols, colsErr := strconv.Atoi(width)
	rows, rowsErr := strconv.Atoi(height)
	if colsErr != nil || rowsErr != nil {
		return Size{}, fmt.Errorf("size %q is not COLSxROWS, such as 120x40", text)
	}
	size := Size{cols, rows}
	return size, size.Check()
}

// Check reports an error unless both sides are between 1 and 1000.
func (s Size) Check() error {
	if min(s.Cols, s.Rows) < 1 || max(s.Cols, s.Rows) > maxSide {
		return fmt.Errorf("size %v is out of range: columns and rows go from 1 to %d", s, maxSide)
	}
	return nil
}

// String returns the size as COLSxROWS.
func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Cols, s.Rows) }
