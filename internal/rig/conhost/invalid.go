package conhost

import (
	"image"
	"iter"
	"slices"

	"github.com/ptyctl/ptyctl/spawn"
)

// A region is the cells that the next frame paints.
type region struct {
	size   spawn.Size
	bounds image.Rectangle
	cells  []bool // nil on Windows 10, which knows only the bounds
}

func newRegion(size spawn.Size, generation Generation) region {
	if generation == Windows10 {
		return region{size: size}
	}
	return region{size: size, cells: make([]bool, size.Cols*size.Rows)}
}

func (r *region) whole() image.Rectangle { return image.Rect(0, 0, r.size.Cols, r.size.Rows) }

func (r *region) add(area image.Rectangle) {
	area = area.Intersect(r.whole())
	r.bounds = r.bounds.Union(area)
	for y := area.Min.Y; y < area.Max.Y && r.cells != nil; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			r.cells[y*r.size.Cols+x] = true
		}
	}
}

func (r *region) all() bool { return r.bounds == r.whole() && !slices.Contains(r.cells, false) }

func (r *region) reset() {
	if r.cells != nil {
		clear(r.cells[r.bounds.Min.Y*r.size.Cols : r.bounds.Max.Y*r.size.Cols])
	}
	r.bounds = image.Rectangle{}
}

// runs yields where each stretch of a row starts, and the column after its end.
func (r *region) runs() iter.Seq2[image.Point, int] {
	return func(yield func(image.Point, int) bool) {
		for y := r.bounds.Min.Y; y < r.bounds.Max.Y; y++ {
			for x := r.bounds.Min.X; x < r.bounds.Max.X; x++ {
				start := x
				for x < r.bounds.Max.X && (r.cells == nil || r.cells[y*r.size.Cols+x]) {
					x++
				}
				if x > start && !yield(image.Pt(start, y), x) {
					return
				}
			}
		}
	}
}
