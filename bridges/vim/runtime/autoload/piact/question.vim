" An extension's question. It waits in the chat, and only a command of the user's starts to answer it.

function! piact#question#change(chat, question) abort
  let old = a:chat.question
  if get(old, 'id', '') ==# get(a:question, 'id', '')
    return
  endif
  let a:chat.question = a:question
  call piact#ui#close(get(old, 'picker'))
  call piact#ui#close(get(old, 'toast'))
  if bufexists(get(old, 'form', -1))
    call s:withdraw(old)
  endif
  if !empty(a:question)
    if a:question.kind ==# 'editor' && piact#buffer#window(a:chat.chat)
      call s:open_form(a:chat, a:question)
    endif
    call piact#question#remind(a:chat)
    if a:question.follows && get(a:chat, 'answered_at', []) ==# s:spot()
      call feedkeys("\<Cmd>PiAnswer\<CR>", 'in')  " as keys, since a callback cannot start Insert mode
    endif
    call piact#chat#announce('PiQuestion')
  endif
endfunction

" While the chat is out of sight, a corner of the screen says that it is asking.
function! piact#question#remind(chat) abort
  let question = a:chat.question
  let [toast, wanted] = [get(question, 'toast'), !empty(question) && !piact#buffer#window(a:chat.chat)]
  " Only on a change, since the events of a floating window lead back here.
  if wanted ? !piact#ui#is_in_this_tab(toast) : toast
    call piact#ui#close(toast)
    let question.toast = wanted ? piact#ui#toast(['pi is asking: ' . question.title, ':PiAnswer to answer']) : 0
  endif
endfunction

function! piact#question#answer(chat, text, cancel) abort
  let question = a:chat.question
  let Answer = function('s:send', [a:chat, question])
  if a:cancel
    call Answer(v:null)
  elseif question.kind =~# 'input\|editor'
    return a:text ==# '' ? s:go_to_form(a:chat, question) : Answer(a:text)
  elseif a:text ==# ''
    let question.picker = piact#ui#pick(question.title, question.choices, {at -> Answer(at < 0 ? v:null : at)})
    if question.picker  " clear of the diff or command that it is about
      call popup_move(question.picker, {'pos': 'botright', 'line': &lines - 1, 'col': &columns})
    endif
  else
    let at = s:choice(question.choices, a:text)
    return at >= 0 && at < len(question.choices) ? Answer(at)
          \ : piact#ui#say('Answer with one of: ' . join(question.choices, ', '))
  endif
endfunction

" By its label, its number, or a start that no other label has.
function! s:choice(choices, text) abort
  let starts = map(copy(a:choices), {_, label -> stridx(tolower(label), tolower(a:text)) == 0})
  let found = [index(a:choices, a:text), a:text =~# '^\d\+$' ? str2nr(a:text) - 1 : -1,
        \ index(a:choices, a:text, 0, 1), count(starts, 1) == 1 ? index(starts, 1) : -1]
  return get(filter(found, 'v:val >= 0'), 0, -1)
endfunction

function! s:send(chat, question, value) abort
  let a:chat.answered_at = s:spot()
  call piact#chat#request(a:chat, 'answer', {'id': a:question.id, 'value': a:value})
endfunction

" It differs once the user has gone on to something else.
function! s:spot() abort
  return [win_getid(), mode() ==# 'c', exists('b:piact') ? copy(b:piact.draft) : getcurpos()]
endfunction

function! s:go_to_form(chat, question) abort
  if bufwinid(get(a:question, 'form', -1)) < 0
    call s:open_form(a:chat, a:question)
  endif
  if win_gotoid(bufwinid(a:question.form)) && a:question.kind ==# 'input'
    startinsert!
  endif
endfunction

" A scratch buffer, which no :write or autosave can submit. It does not take the cursor.
function! s:open_form(chat, question) abort
  if !bufloaded(get(a:question, 'form', -1))
    let a:question.form = piact#ui#scratch(a:question.kind ==# 'input' ? [''] : split(a:question.text, "\n", 1))
  endif
  let beside = piact#buffer#window(a:chat.chat)
  call win_execute(beside ? beside : win_getid(), printf('silent! keepalt belowright sbuffer %d | resize %d',
        \ a:question.form, a:question.kind ==# 'input' ? 1 : min([10, &lines / 4])))
  call setbufvar(a:question.form, 'piact_form', 1)
  call setbufvar(a:question.form, 'piact_asked', [a:chat, a:question])
  call win_execute(bufwinid(a:question.form), 'call s:dress_form()')
endfunction

function! s:dress_form() abort
  setlocal bufhidden=hide
  let &l:statusline = (b:piact_asked[1].kind ==# 'input' ? '' : ' Esc, then')
        \ . ' Enter answers, CTRL-C cancels: %<%{b:piact_asked[1].title}'
  nnoremap <buffer> <CR> <Cmd>call <SID>submit(0)<CR>
  nnoremap <buffer> <C-c> <Cmd>call <SID>submit(1)<CR>
  inoremap <buffer> <C-c> <Esc><Cmd>call <SID>submit(1)<CR>
  if b:piact_asked[1].kind ==# 'input'
    inoremap <buffer> <CR> <Esc><Cmd>call <SID>submit(0)<CR>
    nnoremap <buffer> <Esc> <Cmd>call <SID>submit(1)<CR>
    inoremap <buffer> <Esc> <Esc><Cmd>call <SID>submit(1)<CR>
  endif
endfunction

function! s:submit(cancel) abort
  call call('s:send', b:piact_asked + [a:cancel ? v:null : join(getline(1, '$'), "\n")])
  let form = bufnr()
  wincmd p
  execute 'bwipeout!' form
endfunction

" A form that the user is in, or has typed in, stays: its keys must not spill elsewhere, nor its text be lost.
function! s:withdraw(question) abort
  let text = join(getbufline(a:question.form, 1, '$'), "\n")
  if bufnr() != a:question.form && text ==# (a:question.kind ==# 'input' ? '' : a:question.text)
    execute 'silent! bwipeout!' a:question.form
  else
    let a:question.title = 'this question has closed'
  endif
endfunction
