// Takes rights away from the calling process, and from all that it starts, for good. Landlock
// decides which files it may open, seccomp which system calls it may make, and resource limits how
// much it may use. None of the three needs a privilege, and each binds root too.
//
// With Terms::unprivileged, root also becomes another user. Where there is no Landlock, the files'
// own permissions then take its place.
#pragma once

#include <string>

#include "common/support/files.hpp"
#include "tools/course/judge.hpp"

namespace pop::course {

// For the compiler, the linker and the judge, which take in what a student wrote. They may read the
// system's programs, libraries and headers and the `readable` files, and write in the `writable`
// folders alone, of which the first takes their temporary files.
void confine_tool(const Paths& readable, const Paths& writable, const Terms& terms);

// For a student's program. It may read the system's libraries and the `readable` files, and talk
// on `socket`. If it starts a process or a thread, sends a signal, opens another socket or writes a
// file, it ends with SIGSYS.
void confine_answer(const Paths& readable, int socket, const Terms& terms);

void limit_memory();  // both do this too

// Gives a folder in a Scratch of an in_parallel() task to the user that the tools become.
void hand_over(const std::string& folder);

// What keeps this system from confining answers, so that they cannot read the `secrets`. Empty if
// nothing does.
std::string obstacle_to_confining(const Paths& secrets, const Terms& terms);

}  // namespace pop::course
