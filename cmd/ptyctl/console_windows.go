package main

import "github.com/ptyctl/ptyctl/internal/conmode"

func init() { conmode.Enable() }
