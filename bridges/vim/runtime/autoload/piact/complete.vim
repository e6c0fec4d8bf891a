" Completion, at the prompt and on the command line.

function! s:known(what) abort
  return get(piact#chat#current(), a:what, [])
endfunction

" The column of the @mention or /command before the cursor, from 0, or -1.
function! piact#complete#start() abort
  let before = strpart(getline('.'), 0, col('.') - 1)
  let command = line('.') == len(b:piact.lines) + 1 ? match(before, '^\S\+ \zs/\S*$') : -1
  return command >= 0 ? command : match(before, '\%(^\|[ \t(]\)\zs@\%("[^"]*\|\S*\)$')
endfunction

function! piact#complete#omni(find_start, typed) abort
  if a:find_start
    return piact#complete#start() < 0 ? -3 : piact#complete#start()
  endif
  return s:matches(a:typed)
endfunction

function! piact#complete#message(typed, ...) abort
  return map(s:matches(a:typed), 'v:val.word')
endfunction

function! s:matches(typed) abort
  let words = a:typed[0] ==# '/' ? map(copy(s:known('commands')), {_, c -> {'word': '/' . c[0], 'menu': c[1]}})
        \ : map(['buffer', 'selection', 'diagnostics', 'quickfix'], {_, name -> {'word': '@' . name}})
  call filter(words, {_, word -> stridx(word.word, a:typed) == 0})
  if a:typed[0] ==# '@'
    " Escaped, since backticks in a file pattern would run a command.
    let pattern = escape(substitute(a:typed, '^@"\=', '', ''), '`[]{}?$\''')
    for path in glob(pattern . '*', 0, 1)
      let path = isdirectory(path) ? path . '/' : path
      call add(words, {'word': path =~# '\s' ? printf('@"%s%s', path, path =~# '/$' ? '' : '"') : '@' . path})
    endfor
  endif
  return words
endfunction

function! piact#complete#model(typed, ...) abort
  return filter(copy(s:known('models')), {_, id -> stridx(id, a:typed) >= 0})
endfunction

function! piact#complete#effort(...) abort
  return join(s:known('efforts'), "\n")
endfunction

function! piact#complete#answer(...) abort
  return join(get(get(piact#chat#current(), 'question', {}), 'choices', []), "\n")
endfunction

function! piact#complete#sessions(...) abort
  return "search\nname\nfork\nnew"
endfunction
