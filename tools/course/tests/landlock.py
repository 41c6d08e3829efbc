"""Makes a process, and all that it starts, find no Landlock."""

import ctypes
import ctypes.util
import errno

CREATE_RULESET = 444  # Landlock's first system call, on every processor
LIBRARY = ctypes.util.find_library("seccomp")


def take_landlock_away():
    seccomp = ctypes.CDLL(LIBRARY)
    seccomp.seccomp_init.restype = ctypes.c_void_p
    allow, fail = 0x7FFF0000, 0x50000 | errno.ENOSYS
    rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
    assert seccomp.seccomp_rule_add(rules, fail, CREATE_RULESET, 0) == 0
    assert seccomp.seccomp_load(rules) == 0
