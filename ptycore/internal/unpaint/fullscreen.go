package unpaint

// guessFullScreen switches the reader to its alternate screen, where the console does not say
// when a program does. That is so if a command has cleared the screen and painted its foot,
// and the cursor is not there.
func (u *unpainter) guessFullScreen() {
	if u.top != u.fullScreenTop { // What scrolls away there would be lost.
		u.leaveFullScreen(u.fullScreenTop)
	}
	if !u.console.Before24H2 || !u.cleared || u.fullScreen || u.prompts.editing() {
		return
	}
	for y := u.bottom(); y >= u.bottom()-1 && y > u.top; y-- {
		if len(trimmed(u.row(y).cells)) > 0 && (u.cursor.y < y || u.hidden) {
			u.fullScreen, u.fullScreenTop = true, u.top
			u.send(enterAlt)
			u.startScreen(u.top)
			return
		}
	}
}

// leaveFullScreen ends that guess. The rows from y on are then sent as text, so a wrong one
// loses nothing.
func (u *unpainter) leaveFullScreen(y int) {
	if u.fullScreen {
		u.fullScreen = false
		u.send(leaveAlt)
		u.startScreen(y)
	}
}

func (u *unpainter) commandEnded() {
	u.leaveFullScreen(u.fullScreenTop)
	u.covered, u.cleared = nil, false
}
