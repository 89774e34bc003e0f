# Bash completion for scohort. Options and fields come from scohort itself, so they cannot fall behind.

# Completes the last item of a list with commas.
_scohort_list() {
  local done=${cur%"${cur##*,}"} word
  for word in $1; do
    [[ $word == "${cur##*,}"* ]] && COMPREPLY+=("$done$word")
  done
}

_scohort() {
  # shellcheck disable=SC2034  # _init_completion sets all four
  local cur prev words cword split
  _init_completion -s || return
  local scohort=${words[0]} command=${words[1]}
  if ((cword == 1)) && [[ $cur != -* ]]; then
    _scohort_list "$("$scohort" --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\) .*/\1/p')"
    return
  fi
  [[ $command == -* ]] && command=status

  case $prev in
    -p | --partition) _scohort_list "$({ sinfo -h -o %R && "$scohort" -n -P -o Name; } 2>/dev/null | sort -u)" ;;
    -j | --jobs) _scohort_list "$(squeue --noheader --format=%A 2>/dev/null)" ;;
    -u | --user) _scohort_list "$(squeue --noheader --format=%u 2>/dev/null | sort -u)" ;;
    -A | --account) _scohort_list "$(squeue --noheader --format=%a 2>/dev/null | sort -u)" ;;
    --flavor) _scohort_list "$("$scohort" status -n -P -o Flavor 2>/dev/null | sort -u)" ;;
    -r | --resource) _scohort_list "$("$scohort" status -n -P -o Resource 2>/dev/null | sort -u)" ;;
    -t | --states) _scohort_list "PENDING RUNNING SUSPENDED all" ;;
    -o | --format | -S | --sort) _scohort_list "$("$scohort" "$command" --helpformat | grep -o '\w\+' | sort -u)" ;;
    --level) _scohort_list "$("$scohort" topology --levels 2>/dev/null | tr , ' ')" ;;
    --queue-by) _scohort_list "partition queue account qos group user" ;;
    --by) _scohort_list "Queue Cohort Account User" ;;
    --period) _scohort_list "Day Week Month" ;;
    --policy | --with | --state | --topology | --hwloc | --trace | --log | --report | --html | --chart-js) _filedir ;;
    --requeue-delay | --checkpoint | --start | --end | -d | --depth | -i | --iterate) ;;
    *)
      if [[ $cur == -* ]]; then
        _scohort_list "$("$scohort" "$command" --help 2>/dev/null | grep -oP '^ +\K\S+' | grep -oP -- '--[\w-]+')"
      elif [[ $command == why ]]; then
        _scohort_list "$(squeue --me --noheader --format=%A 2>/dev/null)"
      elif [[ $command == check || $command == diff ]]; then
        _filedir
      fi
      ;;
  esac
} && complete -F _scohort scohort
