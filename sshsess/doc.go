// Package sshsess runs shells and commands on other machines, with the user's
// own ssh setup: config, agent, keys, known hosts and jumps.
//
// [Open] and [OpenCommand] give a terminal for package ptycore, and [Pool.Command]
// a process for package oneshot. Nothing is installed or left on the far side, and
// nothing reconnects or runs again by itself.
package sshsess
