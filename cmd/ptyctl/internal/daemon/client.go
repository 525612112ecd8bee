// Package daemon serves a harness.Host to other processes of the same user, so
// that a session outlives the command that opened it. It knows no operation by
// name. The protocol and the client are package ipc's.
//
// A Client starts the daemon when it finds none, by running this program as
// "daemon run HOME". The program must answer that by calling Run.
package daemon

import (
	"context"
	"errors"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/ipc"
)

// Home is ipc.Home.
type Home = ipc.Home

// Receipt is ipc.Receipt.
type Receipt = ipc.Receipt

// Status is ipc.Status.
type Status = ipc.Status

// FindHome is ipc.FindHome.
func FindHome() (Home, error) {
	home, err := ipc.FindHome()
	return home, restore(err)
}

// A Client is an ipc.Client that speaks in package harness's types, as a Host does.
type Client ipc.Client

// Call is harness.Host.Call in the daemon, which it starts if none is running.
// The result's Value is a json.RawMessage.
func (c Client) Call(ctx context.Context, req harness.Request) (harness.Result, error) {
	result, err := ipc.Client(c).Call(ctx, ipc.Request{
		Caller: ipc.Caller(req.Caller), Operation: req.Operation, Input: req.Input, Output: req.Output, Stderr: req.Stderr, Stdin: req.Stdin,
	})
	return harness.Result(result), restore(err)
}

// Status is ipc.Client.Status.
func (c Client) Status(ctx context.Context) (Status, error) {
	status, err := ipc.Client(c).Status(ctx)
	return status, restore(err)
}

// Stop is ipc.Client.Stop.
func (c Client) Stop(ctx context.Context, force bool) (stopped bool, err error) {
	stopped, err = ipc.Client(c).Stop(ctx, force)
	return stopped, restore(err)
}

// Upgrade is ipc.Client.Upgrade.
func (c Client) Upgrade(ctx context.Context) (upgraded bool, err error) {
	upgraded, err = ipc.Client(c).Upgrade(ctx)
	return upgraded, restore(err)
}

// restore turns a failure into the *harness.Error that it was.
func restore(err error) error {
	if _, ok := errors.AsType[*ipc.Failure](err); ok {
		return harness.Classify(err)
	}
	return err
}
