# ptyctl's hook for fish 3 and 4.

set -g __ptyctl_count 0
test -z "$PTYCTL_NO_HISTORY"; or set -gx fish_history ''
for __ptyctl_name in (string split -n ' ' -- "$PTYCTL_NO_PAGER")
    set -gx $__ptyctl_name cat
end

function __ptyctl_mark -a letter options
    printf '\e]133;%s;ptyctl=@NONCE@%s\a' $letter "$options"
end

function __ptyctl_say -a code options
    set -g __ptyctl_count (math $__ptyctl_count + 1)
    functions fish_prompt | string match -q '*__ptyctl_mark*'; or set options "$options;changed"
    jobs -q; and set options "$options;jobs"
    test (string length -- "$PWD") -gt @LONGEST@; or set options "$options;cwd="(string replace -ra '[[:cntrl:]]' '?' -- $PWD)
    __ptyctl_mark "D;$code" ";n=$__ptyctl_count$options"
end

# Handlers run in the order of their definition, so these come after the user's.
function __ptyctl_start --on-event fish_preexec
    set -l text (string escape --style=url -- "$argv[1]")
    test (string length -- "$argv[1]") -gt 1000 -o (string length -- "$text") -gt @LONGEST@; or __ptyctl_mark E ";text=$text"
    __ptyctl_mark C
end

function __ptyctl_done --on-event fish_postexec
    __ptyctl_say $status
end

# ptyctl presses this key for Enter, after text that it may have encoded.
function __ptyctl_enter
    if string match -qr '(?s)^(?<before>.*)#ptyctl-(?<verb>set|add):(?<encoded>\S*)$' -- (commandline | string collect)
        test $verb = add; or set before
        commandline -r -- "$before"(string unescape --style=url -- $encoded | string collect --allow-empty)
    end
    commandline --is-valid
    if test $status = 1
        # fish would leave a line with a syntax error to be edited, and the next would be added to it.
        set -l text (commandline | string collect)
        test -z "$text"; or commandline -r -- "eval "(string escape -- $text)
    end
    commandline -f execute
end

function __ptyctl_prompt --on-event fish_prompt
    __ptyctl_say $status
    __ptyctl_wrap fish_prompt B ';shell=fish;exec'
    __ptyctl_wrap fish_right_prompt Z
    for mode in default insert
        bind -M $mode \cx\x1e __ptyctl_enter
    end
end

# Has a prompt function draw itself between marks, unless it does already.
function __ptyctl_wrap -a name letter options
    if not functions -q $name; or functions $name | string match -q '*__ptyctl_mark*'
        return
    end
    functions -e __ptyctl_own_$name
    functions -c $name __ptyctl_own_$name
    function $name -V name -V letter -V options
        set -l text (__ptyctl_own_$name | string collect)
        __ptyctl_mark A
        printf %s $text
        __ptyctl_mark $letter $options
    end
end
