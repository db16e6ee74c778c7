import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { missingRules } from './approvals';
import { readRule, requireRule } from './rules';

const project = realpathSync(tmpdir());

const missing = (command: string, rules: string[] = []) =>
  missingRules(
    rules.map(requireRule),
    { id: '1', name: 'bash', input: { command } },
    { cwd: project, roots: [project] },
  )?.map(({ text }) => text.slice('bash('.length, -1));

const lines = (text: TemplateStringsArray) =>
  text.raw
    .join('')
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('⏎', '\n').replaceAll('§', '$').replaceAll('´', '`'));

const RULES =
  'ls,cat,echo,printf,wc,grep,rg,find,sort,uniq,sed,awk,git status,git diff,git commit,git branch,npm test,go test'
    .split(',')
    .map((prefix) => `bash(${prefix} *)`)
    .concat('bash(rm -rf build)', 'bash(python3)');

test.each(lines`
  ls -la src/*.ts "$HOME" 2>/dev/null
  /bin/ls | wc -l && git status --short 2>&1 || true
  cd src && CI=1 timeout 60 npm test -- cart
  git --no-pager -C src diff HEAD~1 -- src/*.ts
  bash -c 'ls; git status'
  find . -name '*.ts' -exec grep -l tax {} +
  find . -name '*.ts' -print0 | xargs -0 wc -l
  for f in *.md; do echo "§{f}: $(wc -l "$f")"; done
  git commit -m "$(cat <<'EOF'⏎Fix $(it)⏎EOF⏎)"
  sed -n '1,20p;/a/,/b/p' a.txt | sed 's|a/|b|g' | awk -F: '{print $1}' | sort -u | uniq -c
  rm -rf "build"
  ls \⏎-a
  go test -count=1 ./...
`)('runs unasked: %s', (command) => expect(missing(command, RULES)).toEqual([]));

test.each(lines`
  rm -rf .git
  lsof
  ./ls
  ls; rm a
  ls & rm a
  ls⏎rm a
  ls | sh
  ls $(rm a)
  ls "´rm a´"
  ls <(rm a)
  ls §{x:-$(rm a)}
  ls {a,$(rm a)}
  ls [$(rm a)]
  cat <<EOF⏎$(rm a)⏎EOF
  cat <<< $(rm a)
  case $(rm a) in a) ls;; esac
  for f in $(rm a); do ls; done
  CI=$(rm a) ls
  ls > a.txt
  ls &>> a.txt
  ls >& a.txt
  cat <> a.txt
  { ls; } > a.txt
  > a.txt; ls
  bash -c ls > a.txt
  ls {PATH}>/dev/null
  cat < /dev/tcp/localhost/1
  PATH=. ls
  PATH=.; ls
  export PATH=.; ls
  for PATH in .; do ls; done
  printf -v PATH .; ls
  echo §{PATH:=.}
  echo $((x))
  echo §{x@P}
  [[ x -eq 1 ]] && ls
  ls() { cat a; }; ls
  $x
  l* a
  sudo ls
  sudo bash -c ls
  env LD_PRELOAD=a.so ls
  env -S 'rm a' ls
  timeout $x ls
  /usr/bin/time -o a.txt ls
  ls | xargs rm
  ls | xargs sort
  ls | xargs rm -rf build
  bash -c 'ls; rm a'
  bash -c "ls $x"
  bash --rcfile a -ic ls
  eval ls
  find . -delete
  find . -exec rm {} \;
  find . -exec sh -c 'rm a' \;
  find . -exec sort + -o a.txt \;
  find . $x
  find *
  rg --pre=sh a
  sort -uo a.txt
  sort --out=a.txt
  uniq a.txt b.txt
  sed -i s/a/b/ a.txt
  sed s/a/b/ a.txt -i
  sed '1e rm a' a.txt
  sed 's/a/b/w b.txt' a.txt
  awk 'BEGIN { system("rm a") }'
  git -c core.fsmonitor=a status
  git -C /other status
  git diff --output=a.txt
  git diff "$x"
  git commit -m $x
  git branch -D main
  npm test --script-shell=a
  go test -exec a
  go test -o=a
  cd /other && npm test
  cd $x && npm test
  rm -rf build .git
  cd no-such-folder; cd ..; rm -rf build
  env cd src; cd ..; ls
  printf %n PATH; ls
  cd src && rm -rf build
  echo 'import os' | python3
  { python3; } < a.py
  ls 'a
  echo $\⏎'\''; rm a #'
  cd src
`)('asks: %s', (command) => expect(missing(command, RULES)).not.toEqual([]));

test.each([
  ['git status -s | head -3', ['git status *', 'head *']],
  ['npm test -- cart', ['npm test *']],
  ['npm run build', ['npm run build *']],
  ['pnpm --filter @shop/web test', ['pnpm --filter @shop/web test *']],
  ['python -m pytest -q', ['python -m pytest *']],
  ['python tools/report.py 3', ['python tools/report.py *']],
  ['API=x npm test', ['API=x npm test *']],
  ['git', ['git']],
  ['git push origin main', ['git push origin main']],
  ['python -c "print(1)"', ["python -c 'print(1)'"]],
  ['sudo ls /root', ['sudo ls /root']],
  ['ssh host ls', ['ssh host ls']],
  ['find . -delete', ['find . -delete']],
  ['rm *.log', undefined],
  ['ls > a.txt', undefined],
])('"always" for %s adds %j', (command, offered) => {
  expect(missing(command)).toEqual(offered);
  const rules = offered?.map((rule) => `bash(${rule})`);
  if (rules) expect(missing(command, rules)).toEqual([]);
});

test('a rule is one command, and a broad one still leaves out what runs other programs', () => {
  expect(readRule('Bash(npm  "test":*)')?.text).toBe('bash(npm test *)');
  for (const text of ['', 'npm test', 'bash()', 'bash(*)', 'bash(a; b)', 'bash($x *)', 'edit(a.txt)'])
    expect(readRule(text)).toBeUndefined();
  expect(missing('git push', ['bash(git *)'])).toEqual([]);
  for (const command of ['git -c alias.a=!sh a', 'git rebase -x sh', 'git push -f', 'git push origin +main'])
    expect(missing(command, ['bash(git *)'])).not.toEqual([]);
});
