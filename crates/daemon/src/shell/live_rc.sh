# What every live shell has for loading the user's files.

# A shell that takes over from another stays in that one's folder.
case $# in 5) __shelld_start_folder=$PWD ;; esac

# The daemon passes on the lines that begin like this.
__shelld_tell() {
    "$__shelld_builtin" printf '\nshelld: rc files: %s\n' "$2" >|"$__shelld_tty"
}

