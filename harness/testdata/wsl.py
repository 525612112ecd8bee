"""A stand-in for wsl.exe, whose distribution is this machine.

As in WSL 2, the command gets a terminal of its own, also when its streams are pipes, and
only the variables that WSLENV names. That terminal closes when this process ends.
WSL_HOME and WSL_SHELL stand for the user's entry in the distribution's /etc/passwd.
"""
import fcntl, os, pty, select, sys, termios, tty

args, options = sys.argv[1:], {}
while args and args[0] in ("-d", "-u", "--cd"):
    options[args[0]], args = args[1], args[2:]
shell = os.environ["WSL_SHELL"]
if not args:
    program, args = shell, ["-" + os.path.basename(shell)]
elif args[0] == "-e":
    program, args = args[1], args[1:]
else:
    sys.exit("Invalid command line argument: " + args[0])

env = {"HOME": os.environ["WSL_HOME"], "SHELL": shell, "PATH": os.environ["PATH"], "LANG": os.environ["LANG"], "TERM": "xterm-256color"}
env.update((key, os.environ[key]) for key in os.environ.get("WSLENV", "").split(":") if key in os.environ)

on_terminal = os.isatty(0)
pipes = [] if on_terminal else [os.dup(fd) for fd in range(3)]
size = on_terminal and fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
if on_terminal:
    tty.setraw(0)
pid, master = pty.fork()
if pid == 0:
    if on_terminal:
        fcntl.ioctl(0, termios.TIOCSWINSZ, size)
    held = os.dup(0)
    os.set_inheritable(held, True)  # or a command on pipes would close the terminal's last descriptor
    for fd, pipe in enumerate(pipes):
        os.dup2(pipe, fd)
    os.chdir(options["--cd"].replace("~", env["HOME"], 1))
    os.execvpe(program, args, env)

try:
    while on_terminal:
        for source in select.select([0, master], [], [])[0]:
            data = os.read(source, 65536)
            if not data:
                raise OSError
            while data:
                data = data[os.write(master if source == 0 else 1, data):]
except OSError:
    pass
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
