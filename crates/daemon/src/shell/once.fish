# Runs after fish's configuration. The daemon sets __shelld_folder, __shelld_kept and __shelld_values.
builtin cd -- $__shelld_folder; or exit 126
for __shelld_name in $__shelld_kept
    set -e -g $__shelld_name
    # An empty global hides a universal variable, which must not be erased.
    set -q -U $__shelld_name; and set -g -u $__shelld_name
end
for __shelld_pair in (string split -- \x1f $__shelld_values)
    set -g -x (string split -m 1 -- = $__shelld_pair)
end
set -e __shelld_values
for __shelld_hook in (functions --all --names | string match -r '^__(?:direnv_export_eval|mise_env_eval)$')
    $__shelld_hook >/dev/null 2>&1
end
