" Highlights fenced code in its own language, loading each syntax when a panel first needs it.

function! piact#fences#highlight() abort
  if !exists('b:piact_fences') || get(b:, 'current_syntax', '') !=# 'piact'
    return
  endif
  for [tag, syntax] in items(b:piact.languages)
    if !has_key(b:piact_fences, tag)
      let b:piact_fences[tag] = syntax
      if s:is_language(syntax)
        call s:include(tag, syntax)
      endif
    endif
  endfor
endfunction

" The model picks the name, and syntax/ also holds scripts such as 2html.vim. Those have no file type.
function! s:is_language(name) abort
  return a:name =~# '^\w\+$' && !empty(globpath(&runtimepath, 'syntax/' . a:name . '.vim', 1, 1))
        \ && !empty(filter(['ftplugin/%s.vim', 'ftplugin/%s.lua', 'indent/%s.vim'],
        \ {_, file -> !empty(globpath(&runtimepath, printf(file, a:name), 1, 1))}))
endfunction

function! s:include(tag, syntax) abort
  if count(values(b:piact_fences), a:syntax) == 1
    " Some syntax files set options, or leave an error that they silenced.
    let [keyword, error] = [&l:iskeyword, v:errmsg]
    unlet b:current_syntax
    execute printf('silent! syntax include @piactIn_%s syntax/%s.vim', a:syntax, a:syntax)
    let [b:current_syntax, &l:iskeyword, &l:foldmethod, v:errmsg] = ['piact', keyword, 'manual', error]
  endif
  execute printf('syntax region piactFenced matchgroup=PiactFence start=/\c^\s*\z(`\{3,}\|\~\{3,}\)\s*%s\%%(\s.*\)\=$/'
        \ . ' end=/^\s*\z1[`~]*\s*$/ keepend contains=@piactIn_%s', a:tag, a:syntax)
  call piact#fences#sync()
endfunction

" The hub names a language on every opening fence, so highlighting can start a little above the window.
function! piact#fences#sync() abort
  syntax case match
  syntax sync clear
  syntax sync minlines=150 maxlines=150
endfunction
