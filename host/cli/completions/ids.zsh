_hookhost_with_ids() {
    local -a ids=(${(f)"$(hookhost complete-ids ${words[2,CURRENT-1]} 2>/dev/null)"})
    ids=(${ids/$'\t'/:})
    _describe -V id ids
    local missed=$?
    [[ ${words[CURRENT-1]} != --to ]] && _hookhost "$@" || return missed
}

compdef _hookhost_with_ids hookhost
