"""Runs a command in a real terminal, which is tmux's, and reads its screen."""
import os
import subprocess
import tempfile
import time

PATIENCE = 30  # seconds


class Terminal:
    def __init__(self, command, width=140, height=40):
        self.command, self.size = command, ["-x", str(width), "-y", str(height)]

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory(dir="/tmp")  # The path of a socket must be short.
        self.tmux("new-session", "-d", *self.size, "bash", "-c",
                  f"{self.command}; echo ended with $?; stty -a; sleep 600",
                  ";", "set", "status", "off", ";", "set", "escape-time", "0")
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.press("q q q", "ended with")
        finally:
            self.tmux("kill-server")
            self.folder.cleanup()

    def tmux(self, *words):
        socket = os.path.join(self.folder.name, "socket")
        return subprocess.check_output(["tmux", "-u", "-f", os.devnull, "-S", socket, *words],
                                       text=True)

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def lines(self):
        """Those of the view, without the frame around it."""
        return [line for line in self.screen().splitlines()[4:-1] if line]

    def wait_for(self, text, is_there=True):
        """Until the screen has the text, and is still."""
        deadline, last = time.monotonic() + PATIENCE, None
        while True:
            screen = self.screen()
            if (text in screen) == is_there and screen == last:
                return screen
            assert time.monotonic() < deadline, f"{text!r} is {not is_there} on\n{screen}"
            last = screen
            time.sleep(0.03)

    def press(self, keys, until, is_there=True):
        """`keys` are tmux's names for them, parted by spaces."""
        self.tmux("send-keys", "--", *keys.split())
        return self.wait_for(until, is_there)

    def mouse(self, column, row, is_release=False):
        """The first button, in whichever form the program has asked for."""
        if self.tmux("display", "-p", "#{mouse_sgr_flag}").strip() == "1":
            code = f"\033[<0;{column + 1};{row + 1}{'m' if is_release else 'M'}".encode()
        else:
            code = b"\033[M" + bytes([32 + 3 * is_release, 33 + column, 33 + row])
        self.tmux("send-keys", "-H", *code.hex(" ").split())

    def command_line(self):
        self.press("=", "Command line")
        text = "\n".join(self.lines()).replace("\\\n", "")
        self.press("q", "Command line", False)
        return text

    def kill(self, number):
        """Sends it to the shell's children."""
        shell = self.tmux("display", "-p", "#{pane_pid}").strip()
        subprocess.check_call(["pkill", f"-{number}", "-s", shell, "-x", "real|lt-perfsym"])
