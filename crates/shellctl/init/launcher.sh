#!/bin/sh
# `shellctl init {host}` wrote this file, so that the agent's own shell tool runs its commands in shelld.
# To take it out, use `shellctl init {host} --no-route`: the agent's settings depend on it.
installed={program}
program=$installed
[ -x "$program" ] || program=$(command -v shellctl)
{start}[ -n "$program" ] && exec "$program" route {host}{flags} -- "$@"
echo "shelld: nothing was run, because $installed is gone. The user can install it again and run 'shellctl init {host}'." >&2
exit 125
