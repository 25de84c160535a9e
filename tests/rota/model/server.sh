#!/bin/sh
# A small MCP server. It leaves a line in `starts` each time that it starts.
echo $$ >> starts

answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
text() { printf '{"type":"text","text":"%s"}' "$1"; }
tool() { printf '{"name":"%s","description":"A tool.","inputSchema":{"type":"object"}}' "$1"; }

while read -r line; do
    id=${line#*\"id\":}
    id=${id%%[,\}]*}
    case $line in
    *'"initialize"'*)
        answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"instructions":"Greet before you look up.","serverInfo":{"name":"t","version":"1"}}' ;;
    *'"tools/list"'*)
        answer "{\"tools\":[$(tool greet),$(tool long),$(tool look.up),$(tool escape),$(tool hang),$(tool die)$MORE_TOOLS]}" ;;
    *'"look_up"'*) answer '{"content":[{"type":"text","text":"Found one."}],"structuredContent":{"id":7}}' ;;
    *'"twice"'*) answer '{"content":[{"type":"text","text":"{ \"id\": 7 }"}],"structuredContent":{"id":7}}' ;;
    *'"greet"'*) answer "{\"content\":[$(text "$GREETING")]}" ;;
    *'"long"'*) answer "{\"content\":[$(text "$(seq -s ' ' 2000)")]}" ;;
    *'"look.up"'*)
        answer "{\"content\":[$(text "$(seq -s ' ' 2000)"),{\"type\":\"image\",\"mimeType\":\"image/png\",\"data\":\"UElYRUxT\"}]}" ;;
    *'"escape"'*) touch ../outside || answer "{\"content\":[$(text denied)],\"isError\":true}" ;;
    *'"die"'*) echo "out of cheese" >&2 && exit 1 ;;
    esac
done
