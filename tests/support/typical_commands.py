"""Commands of the kinds that models really type, in an order in which each can build on the last.

Each comes with a file in the workspace, and a text that the command leaves in that file.
"""

PROJECT = {
    ".gitignore": "node_modules\n.venv\nvendor\n__pycache__\n",
    "Makefile": "built.txt:\n\techo made > $@\n",
    "package.json": '{"name": "app", "scripts": {"lint": "echo linted > lint.txt"}}\n',
    "src/app.py": "def add(a, b):\n    return a + b  # TODO: check\n",
    "src/old.py": "OLD = 1\n",
    "test_app.py": "from src.app import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    "data.csv": "name,count\npear,3\napple,5\npear,4\n",
    "main.c": '#include <stdio.h>\nint main(void) { puts("compiled"); }\n',
}

_FETCH = "curl -sS --retry 20 --retry-connrefused --retry-delay 1"

COMMANDS = [
    # Looking around
    ("mkdir -p out && id -u > out/uid", "out/uid", ""),
    ("ls -la src/ 2>&1 | tee out/ls", "out/ls", "app.py"),
    ("grep -rn 'TODO' --include='*.py' . | head -20 > out/todo", "out/todo", "app.py:2"),
    ("find . -name '*.py' -not -path './.git/*' | xargs wc -l > out/wc", "out/wc", "8 total"),
    (r"find src -type f -exec grep -l OLD {} \; > out/found", "out/found", "src/old.py"),
    ("tail -n +2 data.csv | cut -d, -f1 | sort | uniq -c | sort -rn > out/n", "out/n", "2 pear"),
    ("awk -F, 'NR > 1 { sum += $2 } END { print sum }' data.csv > out/sum", "out/sum", "12"),
    ("(which python3 && python3 --version) > out/python 2>&1", "out/python", "Python 3"),
    ("cat nothing.txt 2>/dev/null || echo 'not found' > out/missing", "out/missing", "not found"),
    ("head -1 /etc/passwd > out/system", "out/system", "root"),
    # Substitutions, variables and loops
    ('echo "lines: $(wc -l < data.csv)" > out/lines', "out/lines", "lines: 4"),
    ("echo `basename src/app.py .py` > out/name", "out/name", "app"),
    ("diff <(sort data.csv) <(sort -r data.csv) > out/diff; true", "out/diff", "apple"),
    ('for f in src/*.py; do echo "== ${f##*/}"; done > out/loop', "out/loop", "== old.py"),
    ('while IFS=, read -r a b; do echo "$b:$a"; done < data.csv > out/read', "out/read", "5:apple"),
    ("if [ -f Makefile ]; then echo yes; else echo no; fi > out/if", "out/if", "yes"),
    ('case "$(uname)" in Linux) echo penguin ;; esac > out/case', "out/case", "penguin"),
    ("export MODE=test && DEBUG=1 sh -c 'echo $MODE$DEBUG' > out/env", "out/env", "test1"),
    ('twice() { echo $(($1 * 2)); }; twice 21 > out/function', "out/function", "42"),
    ("set -euo pipefail\nitems=(a b c)\necho ${#items[@]} > out/array", "out/array", "3"),
    # Writing files
    ("cat > src/new.py << 'EOF'\nNAME = \"$HOME `x`\"\nEOF", "src/new.py", "$HOME `x`"),
    ("cat <<EOF >> out/notes\nsum: $((1 + 2))\n日本語\nEOF", "out/notes", "sum: 3\n日本語"),
    ("tr a-z A-Z <<< 'shout' > out/upper", "out/upper", "SHOUT"),
    ("sed -i 's/  # TODO: check/  # checked/' src/app.py", "src/app.py", "# checked"),
    ("perl -pi -e 's/OLD = 1/OLD = 2/' src/old.py && cp src/old.py out/perl", "out/perl", "OLD = 2"),
    ("mkdir -p pkg/{a,b} && cp src/old.py pkg/b/ && mv pkg lib", "lib/b/old.py", "OLD = 2"),
    ("cp -r lib build && rm -rf build && ls build 2> out/gone; true", "out/gone", "No such"),
    ("ln -s ../data.csv out/link", "out/link", "name,count"),
    ("printf '#!/bin/sh\\necho ran\\n' > run.sh && chmod +x run.sh && ./run.sh > out/run", "out/run", "ran"),
    ("tar czf /tmp/src.tgz src && tar xzf /tmp/src.tgz -C out", "out/src/old.py", "OLD = 2"),
    ('d=$(mktemp -d) && echo kept > "$d/f" && cp "$d/f" out/temp && rm -r "$d"', "out/temp", "kept"),
    ("mkdir -p .github/workflows && echo 'on: push' > .github/workflows/ci.yml", ".github/workflows/ci.yml", "push"),
    # Interpreters, builds and tests
    ("python3 -c \"from src.app import add; print(add(2, 3))\" > out/add", "out/add", "5"),
    ("python3 - <<'PY'\nimport json\njson.dump({'a': 1}, open('out/j', 'w'))\nPY", "out/j", '"a": 1'),
    ("echo 'print(6 * 7)' > /tmp/check.py && python3 /tmp/check.py > out/check", "out/check", "42"),
    ("cat out/j | python3 -m json.tool > out/pretty", "out/pretty", '    "a"'),
    ("timeout 120 python3 -m pytest -q -x 2>&1 | tail -5 > out/pytest", "out/pytest", "1 passed"),
    ("node -e \"console.log([1, 2].map(n => n * 2).join())\" > out/node", "out/node", "2,4"),
    ("make", "built.txt", "made"),
    ("cc -o /tmp/main main.c && /tmp/main > out/cc", "out/cc", "compiled"),
    ("(cd src && bash -c 'ls *.py') > out/subshell", "out/subshell", "new.py"),
    # Packages
    ("python3 -m pip install -q --target vendor greeting 2>&1 | tail -3", "vendor/greeting.py", "hello"),
    ("uv venv -q && uv pip install -q --python .venv greeting", ".venv/pyvenv.cfg", "uv"),
    ("source .venv/bin/activate && python -c 'import greeting; print(greeting.TEXT)' > out/venv", "out/venv", "hello from the index"),
    ("npm install greeting 2>&1 | tail -3", "node_modules/greeting/index.js", "hello from npm"),
    ("npm run --silent lint", "lint.txt", "linted"),
    # Servers and other work in the background
    ("nohup python3 -m http.server 8123 > out/server 2>&1 &\necho $! > out/pid", "out/server", "GET /data.csv"),
    (f"{_FETCH} http://localhost:8123/data.csv -o out/fetched", "out/fetched", "apple,5"),
    ("curl -s -o /dev/null -w '%{http_code}' 127.0.0.1:8123/none > out/status", "out/status", "404"),
    ("kill $(cat out/pid) && echo stopped > out/stopped", "out/stopped", "stopped"),
    ("(echo one > out/one) & (echo two > out/two) & wait; cat out/one out/two > out/both", "out/both", "one\ntwo"),
    ("seq 4 | xargs -P 2 -I{} sh -c 'echo $(({} * {}))' | sort -n > out/squares", "out/squares", "9\n16"),
    # Git
    ("git status --short > out/git-status", "out/git-status", " M src/app.py"),
    ("git diff HEAD -- src/app.py | head -30 > out/git-diff", "out/git-diff", "+    return a + b  # checked"),
    ("git log -S'def add' --oneline > out/git-log", "out/git-log", "feat: begin"),
    ("git stash -q && cp src/old.py out/stashed && git stash pop -q", "out/stashed", "OLD = 1"),
    ("git checkout -- src/old.py && git restore package.json && cp src/old.py out/restored", "out/restored", "OLD = 1"),
    ("git mv main.c program.c", "program.c", "compiled"),
    ("git add src && git commit -q -m \"$(cat <<'EOF'\nfix: check it\n\nMore.\nEOF\n)\" && git log -1 > out/commit", "out/commit", "fix: check it"),
    ("git checkout -q -b topic && git branch --show-current > out/branch", "out/branch", "topic"),
]  # fmt: skip
