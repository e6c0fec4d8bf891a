scriptencoding utf-8
" :PiReview's tab: two scratch buffers in diff mode. No :write or autosave can judge a hunk, and since diff
" mode belongs to a tab, the user's own diff stays as it is.

call sign_define('PiactHunk', {'text': '▌', 'texthl': 'PiactQuestion'})

" `screen` is as in bridges/vim/review.py, and is kept in the chat. b:piact_review is that chat and a side.
function! piact#review#show(chat, screen) abort
  let [old, windows] = [a:chat.review, s:windows(a:chat)]
  if empty(a:screen)
    return s:close(a:chat)
  elseif a:screen.first
    call s:close(a:chat)
    let windows = s:open(a:chat)
  elseif len(windows) < 2  " the user has left
    return
  endif
  let buffers = map(copy(windows), 'winbufnr(v:val)')
  let a:chat.review = extend(a:screen, {'home': get(a:chat.review, 'home'), 'buffers': buffers})
  let same_file = !a:screen.first && old.path ==# a:screen.path
  let next = same_file && old.hunk < len(a:screen.sides[1][1]) ? old.hunk : 0
  for side in [0, 1]
    call win_execute(windows[side], printf('call s:fill(a:chat, %d, %d)', side, same_file))
  endfor
  call win_execute(windows[1], 'diffupdate')
  call win_execute(index(buffers, bufnr()) < 0 ? windows[1] : win_getid(), printf('call s:go(%d)', next))
endfunction

function! s:windows(chat) abort
  return filter(map(copy(get(a:chat.review, 'buffers', [])), 'get(win_findbuf(v:val), 0)'), 'v:val')
endfunction

function! s:open(chat) abort
  let a:chat.review = {'home': win_getid()}
  stopinsert
  execute 'silent keepalt tab sbuffer' piact#ui#scratch([])
  let [t:piact_chat, old] = [a:chat.id, win_getid()]
  execute 'silent keepalt rightbelow vertical sbuffer' piact#ui#scratch([])
  wincmd =
  return [old, win_getid()]
endfunction

function! s:close(chat) abort
  let [buffers, home] = [get(a:chat.review, 'buffers', []), get(a:chat.review, 'home')]
  let inside = index(buffers, bufnr()) >= 0
  let a:chat.review = {}
  for buffer in filter(buffers, 'bufexists(v:val)')
    execute 'silent! bwipeout!' buffer
  endfor
  if inside
    call win_gotoid(home)
  endif
endfunction

function! s:fill(chat, side, same_file) abort
  let b:piact_review = [a:chat, a:side]
  let lines = a:chat.review.sides[a:side][0]
  setlocal modifiable undolevels=-1
  call setline(1, lines)
  silent call deletebufline('%', len(lines) + 1, '$')
  setlocal nomodifiable
  if !a:same_file
    setlocal filetype=
    if exists('#filetypedetect#BufRead')
      execute 'silent! doautocmd <nomodeline> filetypedetect BufRead' fnameescape(a:chat.review.path)
    endif
    call s:dress(a:side)
  endif
endfunction

function! s:dress(side) abort
  execute 'silent keepalt file' printf('__PiReview%d__', bufnr())
  diffthis
  setlocal signcolumn=yes foldcolumn=0 number
  let bar = a:side ? ' Enter keeps · X rejects · q closes · gX rejects the file · u goes back%<'
        \ : ' %<Before: %{get(b:piact_review[0].review, "title", "")}'
  " Neovim often has one status line for all windows.
  execute 'let' (has('nvim') ? '&l:winbar' : '&l:statusline') '= bar'
  nnoremap <buffer> <Plug>(piact-keep) <Cmd>call <SID>judge('keep', 0)<CR>
  nnoremap <buffer> <Plug>(piact-keep-file) <Cmd>call <SID>judge('keep', 1)<CR>
  nnoremap <buffer> <Plug>(piact-reject) <Cmd>call <SID>judge('reject', 0)<CR>
  nnoremap <buffer> <Plug>(piact-reject-file) <Cmd>call <SID>judge('reject', 1)<CR>
  for [keys, action] in [['<CR>', 'keep'], ['g<CR>', 'keep-file'], ['X', 'reject'], ['gX', 'reject-file']]
    execute printf('nmap <buffer> <nowait> %s <Plug>(piact-%s)', keys, action)
  endfor
  nnoremap <buffer> <nowait> u <Cmd>call <SID>judge('unjudge', 1)<CR>
  nnoremap <buffer> <nowait> q <Cmd>call <SID>close(b:piact_review[0])<CR>
  nnoremap <buffer> ]c <Cmd>call <SID>go(<SID>near(1))<CR>
  nnoremap <buffer> [c <Cmd>call <SID>go(<SID>near(-1))<CR>
  augroup piact_review
    autocmd! * <buffer>
    autocmd CursorMoved <buffer> call s:mark()
    " One side is of no use without the other. Windows may not close in the middle of this event.
    autocmd BufWinLeave <buffer> call timer_start(0, function('s:tidy', [getbufvar(+expand('<abuf>'), 'piact_review')[0]]))
  augroup END
  call piact#chat#announce('PiReview')
endfunction

function! s:tidy(chat, ...) abort
  if len(s:windows(a:chat)) < 2
    call s:close(a:chat)
  endif
endfunction

" Each hunk's first and last line on one side. A hunk with no lines there has the line that follows it.
function! s:spans(review, side) abort
  let [lines, hunks] = a:review.sides[a:side]
  let end = max([1, len(lines)])
  return map(copy(hunks), {_, hunk -> [min([hunk[0], end]), min([hunk[0] + max([hunk[1] - 1, 0]), end])]})
endfunction

function! s:here() abort
  return s:spans(b:piact_review[0].review, b:piact_review[1])
endfunction

" The hunk after (1) or before (-1) the cursor, round the ends.
function! s:near(direction) abort
  let spans = s:here()
  let passed = len(filter(copy(spans), {_, span -> a:direction > 0 ? span[0] <= line('.') : span[1] < line('.')}))
  return (passed - (a:direction < 0) + len(spans)) % len(spans)
endfunction

function! s:go(hunk) abort
  call cursor(s:here()[a:hunk][0], 1)
  normal! zvzz
  call s:mark()
endfunction

" Signs mark the hunk under the cursor, which is the one that a verdict is about.
function! s:mark() abort
  let review = b:piact_review[0].review
  let review.hunk = index(map(s:here(), {_, span -> span[0] <= line('.') && line('.') <= span[1]}), 1)
  if review.hunk isnot get(review, 'marked', '')
    let review.marked = review.hunk
    for side in [0, 1]
      let buffer = review.buffers[side]
      let [first, last] = review.hunk < 0 ? [1, 0] : s:spans(review, side)[review.hunk]
      call sign_unplace('piact', {'buffer': buffer})
      call sign_placelist(map(range(first, min([last, first + 999])),
            \ {_, line -> {'group': 'piact', 'name': 'PiactHunk', 'buffer': buffer, 'lnum': line}}))
    endfor
  endif
endfunction

function! s:judge(do, whole_file) abort
  let chat = b:piact_review[0]
  call s:mark()
  if !a:whole_file && chat.review.hunk < 0
    return s:go(s:near(1))
  elseif a:do ==# 'reject' && getbufvar(piact#context#buffer(chat.review.path), '&modified', 0)
    return piact#ui#say('This file has unsaved changes. Save or discard them first.')
  endif
  call piact#chat#request(chat, a:do, {'id': chat.review.step, 'value': a:whole_file ? v:null : chat.review.hunk})
endfunction
