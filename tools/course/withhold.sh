#!/bin/sh
# withhold.sh NM COMMAND...: runs the command that links a judge. Its checks name the learners'
# functions, in pop::exercise, but never call them. Each becomes pop_withheld, which aborts.
nm=$1
shift
for word; do
  case $word in *.o) ;; *) continue ;; esac
  for symbol in $("$nm" -u -P "$word" | cut -d ' ' -f 1 | grep '^_ZN3pop8exercise'); do
    set -- "$@" "-Wl,--defsym=$symbol=pop_withheld"
  done
done
exec "$@"
