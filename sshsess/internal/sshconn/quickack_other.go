//go:build !linux

package sshconn

import "net"

func withQuickAcks(conn *net.TCPConn) net.Conn { return conn }
