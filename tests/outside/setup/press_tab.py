"""Usage: SET_UP TYPED WORD SHELL...  Passes if Tab after TYPED makes the shell complete WORD."""
import os, pty, select, sys, time

set_up, typed, word, *shell = sys.argv[1:]
pid, terminal = pty.fork()
if pid == 0:
    os.execv(shell[0], shell)

screen = b""


def send(keys, until):
    global screen
    os.write(terminal, keys.encode())
    deadline = time.time() + 60
    while not until():
        if time.time() > deadline:
            sys.exit(f"{typed!r} did not complete to {word!r}:\n{screen.decode(errors='replace')}")
        if select.select([terminal], [], [], 0.05)[0]:
            screen += os.read(terminal, 65536)


def written(path):
    return lambda: os.path.exists(path) and open(path).read().endswith("\n")


for path in ["ready", "line"]:
    if os.path.exists(path):
        os.remove(path)
send(f"{set_up}; bindkey -e; echo > ready\r", written("ready"))
time.sleep(0.3)
# Tab, then Ctrl-A and Ctrl-E to turn the completed line into an echo.
send(f"{typed}\t\x01echo \x05 > line\r", written("line"))
line = open("line").read().split()
sys.exit(0 if line[-1] == word else f"{typed!r} became {line}")
