package oneshot

import "time"

func (r *Registry) SetShellIdle(idle time.Duration) { r.shellIdle = idle }
