package sshsess

import "time"

func (p *Pool) SetIdleTimeout(timeout time.Duration) { p.idleTimeout = timeout }

func (p *Process) AwaitExitStatus() { <-p.exited }
