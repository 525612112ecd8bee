# ptyctl's hook for nushell. Its prompts become closures, which child programs do not inherit.

def __ptyctl_mark [letter: string, options: string = ""] {
    let kept = if ($options | str length) <= @LONGEST@ { $options } else { "" }
    $"\e]133;($letter);ptyctl=@NONCE@($kept)\a"
}

# nushell has -N after signal N, where other shells have 128+N.
def __ptyctl_code [code] {
    let code = $code | into int
    if $code < 0 and $nu.os-info.family == unix { 128 - $code } else { $code }
}

# Returns a prompt that draws itself between marks, unless it does already.
def __ptyctl_wrap [prompt, before: string, after: string] {
    let is_closure = ($prompt | describe) == "closure"
    if $is_closure and (view source $prompt) =~ "__ptyctl_wrapped" {
        return $prompt
    }
    {||
        let __ptyctl_wrapped = if $is_closure { do $prompt } else { $prompt }
        $"($before)($__ptyctl_wrapped | default '')($after)"
    }
}

$env.PTYCTL_NO_PAGER? | default "" | split row " " | where $it != "" | reduce -f {} {|name, all| $all | insert $name cat } | load-env

$env.config.hooks.pre_prompt = [
    {|| print -n (__ptyctl_mark $"D;(__ptyctl_code $env.LAST_EXIT_CODE)" $";cwd=($env.PWD | str replace -ar '\p{Cc}' '?')") }
    ...($env.config.hooks.pre_prompt? | default [])
    {||
        let start = __ptyctl_mark A
        let ready = __ptyctl_mark B ";shell=nu;exec;paste"
        $env.PROMPT_COMMAND = __ptyctl_wrap $env.PROMPT_COMMAND? $start ""
        $env.PROMPT_COMMAND_RIGHT = __ptyctl_wrap $env.PROMPT_COMMAND_RIGHT? $start (__ptyctl_mark Z)
        $env.PROMPT_INDICATOR = __ptyctl_wrap ($env.PROMPT_INDICATOR? | default "> ") "" $ready
        $env.PROMPT_INDICATOR_VI_INSERT = __ptyctl_wrap ($env.PROMPT_INDICATOR_VI_INSERT? | default ": ") "" $ready
    }
]
$env.config.hooks.pre_execution = [
    ...($env.config.hooks.pre_execution? | default [])
    {||
        let text = commandline
        if ($text | str length) <= 1000 { print -n (__ptyctl_mark E $";text=($text | url encode --all)") }
        print -n (__ptyctl_mark C)
    }
]
