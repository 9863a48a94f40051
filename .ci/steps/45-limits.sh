# The report's sizes must agree with jq's own count of real pages, where there are any.
trees=../shared/corpus/trees
[[ -d $trees ]] || exit 0
apt_install jq
cargo build -q -p ambient-cli

count='
    def elements: ., (.children[]? | elements);
    def depth: 1 + ([.children[]? | depth] | max // 0);
    def bytes: [.subrole, .title, .url, (.content[]? | del(.type)[]), .attributes]
        | map(values | tostring | utf8bytelength) | add // 0;
    [([.root | elements] | length), (.root | depth), ([.root | elements | bytes] | max),
        (tojson | utf8bytelength)]'
for tree in "$trees"/*.json.gz; do
    [[ $tree == *.locations.* ]] && continue
    counted=$(gzip -dc "$tree" | jq -c "$count")
    reported=$(target/debug/ambient limits report "$tree" --json --no-costs |
        jq -c '[.elements.max, .depth.max, .element_bytes.max, .answer_bytes.max]')
    echo "${tree##*/}: counted $counted, reported $reported"
    [[ $counted == "$reported" ]]
done
