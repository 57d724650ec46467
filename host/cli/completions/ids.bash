_hookhost_with_ids() {
    _hookhost "$@"
    local id ids=()
    while read -r id _; do
        [[ $id == "$2"* ]] && ids+=("$id")
    done < <(hookhost complete-ids "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
    # After `--to`, the generated function offers files.
    [[ $3 == --to ]] && COMPREPLY=()
    COMPREPLY=("${ids[@]}" "${COMPREPLY[@]}")
}

# bash before 4.4 has no `nosort`.
complete -F _hookhost_with_ids -o nosort -o bashdefault -o default hookhost 2>/dev/null ||
    complete -F _hookhost_with_ids -o bashdefault -o default hookhost
